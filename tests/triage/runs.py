"""Make log directories from verdicts that are written out here."""

from apitest.core.records import Result
from apitest.core.verdict import Finding, Verdict
from apitest.settings import Settings
from apitest.sweep.logdir import LogDirectory
from apitest.sweep.manifest import MANIFEST, new_manifest
from apitest.triage.groups import triage
from apitest.triage.logs import open_run

SETTINGS = Settings("accuracy", values="all")


def call(api="sin", shape=(2, 3), dtype="float32", rest=""):
    return f'paddle.{api}(Tensor({list(shape)},"{dtype}"), {rest})'


def wrong(stage="compare forward", profile="ordinary"):
    category = "paddle_accuracy" if profile == "ordinary" else "paddle_edge"
    figures = {"tensor": "out", "shape": [2, 3], "differing": 1, "map": ["009", "000"]}
    return Finding(category, stage, "value", "out (float32 [2, 3]): 1 of 6 elements differ", profile, figures)


def raised(message, category="paddle_error"):
    return Finding(category, "dygraph forward", "error", message)


def verdict(config, *findings, **fields):
    return Verdict(config, findings=list(findings), **{"backward_skipped": None} | fields)


def write_run(directory, verdicts, settings=SETTINGS):
    with LogDirectory(directory, settings) as log:
        log.write_json(MANIFEST, new_manifest(settings, (0, 1), False))
        log.append([Result.of(one.to_record()) for one in verdicts])
    return directory


def groups_of(directory, verdicts, settings=SETTINGS):
    return triage(open_run(write_run(directory, verdicts, settings))).groups
