"""The state of a log directory, read without disturbing its run."""

import contextlib
import json
from collections import Counter
from pathlib import Path
from typing import Any

from apitest.core.records import RESULTS
from apitest.sweep.logdir import is_in_use
from apitest.sweep.manifest import read_manifest, settings_of
from apitest.sweep.progress import PROGRESS, progress_line
from apitest.sweep.records import read_results
from apitest.sweep.tally import category_table, count_failures


def read_progress(directory: Path) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError):
        return dict(json.loads((directory / PROGRESS).read_bytes()))
    return {}


def status_report(directory: Path) -> list[str]:
    manifest, running, progress = read_manifest(directory), is_in_use(directory), read_progress(directory)
    categories: Counter[str] = Counter(progress.get("categories"))
    total = progress.get("total")
    # A run that was killed wrote results after its last note of progress.
    if not running and categories.total() != total and (directory / RESULTS).exists():
        categories = Counter(result.category for result in read_results(directory))
    done = categories.total()
    state = "running" if running else "finished" if done == total else "stopped before the end"
    settings = settings_of(manifest)
    shard = ", shard {}/{}".format(*manifest["shard"]) if manifest["shard"][1] > 1 else ""
    return [
        f"{directory}: {settings.mode} on {settings.device}{shard}, {state}",
        progress_line(done, total, count_failures(categories), progress.get("rate", 0)),
        *category_table(categories),
    ]
