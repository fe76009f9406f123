"""The state of a log directory, read without disturbing its run."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from apitest.core.records import RESULTS
from apitest.sweep.logdir import PROGRESS, is_in_use
from apitest.sweep.manifest import read_manifest, settings_of
from apitest.sweep.progress import progress_line
from apitest.sweep.records import read_results
from apitest.sweep.tally import category_table, count_failures, why_nothing_was_checked


def read_progress(directory: Path) -> dict[str, Any]:
    """Empty where there is none. One that is damaged knows no total, and so reads as unfinished."""
    try:
        progress = json.loads((directory / PROGRESS).read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError):
        progress = None
    is_whole = isinstance(progress, dict) and isinstance(progress.get("total"), int | None)
    return {"total": None} | (progress if is_whole else {})


def why_unfinished(directory: Path, done: int) -> str | None:
    """`done` is the number of its results. A directory with no note of its progress does not tell."""
    progress = read_progress(directory)
    total = progress.get("total")
    cases = f"{done:,} of {total:,} cases" if total is not None else f"{done:,} of an unknown number of cases"
    if is_in_use(directory):
        return f"The sweep is still running, at {cases}."
    if progress and (total is None or done < total):
        return f"The sweep is unfinished: it stopped at {cases}."
    return None


def status_report(directory: Path) -> tuple[list[str], str | None]:
    """Also returns why the run cannot be taken as done, if it cannot."""
    manifest, running, progress = read_manifest(directory), is_in_use(directory), read_progress(directory)
    categories: Counter[str] = Counter(progress.get("categories"))
    total = progress.get("total")
    # A run that was killed wrote results after its last note of progress, and a user may have deleted some.
    if not running and (directory / RESULTS).exists():
        categories = Counter(result.category for result in read_results(directory))
    done, is_shard = categories.total(), manifest["shard"][1] > 1
    unfinished = why_unfinished(directory, done)
    if running:
        state = "running"
    else:
        state = "stopped before the end" if unfinished or not (progress or done) else "finished"
    settings = settings_of(manifest)
    shard = ", shard {}/{}".format(*manifest["shard"]) if is_shard else ""
    lines = [
        f"{directory}: {settings.mode} on {settings.device}{shard}, {state}",
        progress_line(done, total, count_failures(categories), progress.get("rate", 0)),
        *category_table(categories),
    ]
    return lines, unfinished or why_nothing_was_checked(categories, is_shard, settings)
