"""Join log directories into one, which can be read or resumed like any other."""

from collections.abc import Iterator
from pathlib import Path

from apitest.core.errors import UsageError
from apitest.core.output_files import protect_inputs
from apitest.core.records import Result
from apitest.core.verdict import GRAVITY
from apitest.sweep.logdir import PROGRESS, LogDirectory, own_files
from apitest.sweep.manifest import MANIFEST, SELECTION, Manifest, differences, read_manifest, settings_of
from apitest.sweep.plan import fingerprint
from apitest.sweep.records import read_results
from apitest.sweep.status import read_progress
from apitest.sweep.tally import Tally
from apitest.sweep.withdrawal import sources_of


def merge(out: Path, directories: list[Path]) -> tuple[Tally, list[str]]:
    """Also returns what is missing. Of two verdicts on one config the graver is kept."""
    inputs = [path for directory in directories for path in (directory, *own_files(directory))]
    protect_inputs([out, *own_files(out)], inputs)
    manifests = {directory: read_manifest(directory) for directory in directories}
    first, manifest = next(iter(manifests.items()))
    for directory, other in manifests.items():
        found = differences(manifest, other)
        if other["shard"][1] != manifest["shard"][1]:
            found.append(f"the number of shards is {other['shard'][1]}, not {manifest['shard'][1]}")
        if found:
            raise UsageError(f"Cannot merge {directory} with {first}: there {'; '.join(found)}.")
    gaps = _missing_shards(list(manifests.values()))
    with LogDirectory(out, settings_of(manifest)) as logs:
        earlier = logs.earlier_manifest()
        if earlier and "merged" not in earlier:
            raise UsageError(f"{out} already holds a run. The first argument names a new directory.")
        # Resuming applies the selection anew where the directories disagree on it.
        mixed = {
            n: "mixed" for n in SELECTION if any(m.get(n) != manifest.get(n) for m in manifests.values())
        }
        sources = sorted({source for other in manifests.values() for source in sources_of(other)})
        joined = {"shard": [0, 1], "merged": list(map(str, manifests)), "sources": sources}
        logs.write_json(MANIFEST, manifest | mixed | joined)
        logs.write_json(PROGRESS, {"total": None})
        logs.replace_results(_distinct(list(manifests), gaps))
        for _ in logs.load():
            pass
        total = None if gaps else logs.tally.total
        logs.write_json(PROGRESS, {"total": total, "rate": 0, "categories": logs.tally.categories})
    return logs.tally, gaps


def _missing_shards(manifests: list[Manifest]) -> list[str]:
    count, present = manifests[0]["shard"][1], {manifest["shard"][0] for manifest in manifests}
    missing = [f"{index}/{count}" for index in range(count) if index not in present]
    noun = "shard" if len(missing) == 1 else "shards"
    return [f"missing {noun} {', '.join(missing)}"] if missing else []


def _distinct(directories: list[Path], gaps: list[str]) -> Iterator[Result]:
    def rank(result: Result) -> int:
        return len(GRAVITY) if result.category == "skip" else GRAVITY[result.category]

    gravest: dict[int, int] = {}
    for directory in directories:
        done = 0
        for result in read_results(directory):
            key = fingerprint(result.config)
            gravest[key] = min(rank(result), gravest.get(key, len(GRAVITY)))
            done += 1
        if (total := read_progress(directory).get("total")) != done:
            gaps.append(f"{directory} is unfinished, with {done:,}{f' of {total:,}' if total else ''} cases")
    for directory in directories:
        for result in read_results(directory):
            if gravest.get(key := fingerprint(result.config)) == rank(result):
                del gravest[key]
                yield result
