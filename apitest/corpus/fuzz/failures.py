"""The distinct failures of a finished run, each made as small as the time allows."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from apitest.sweep.job import Job
from apitest.sweep.pool import Pool
from apitest.triage.group import Group
from apitest.triage.groups import triage
from apitest.triage.logs import open_run
from apitest.triage.shrink import shrink_group

_LEAST_SECONDS = 3.0


def shrunk_groups(job: Job, directory: Path, seconds: float) -> Iterator[Group]:
    """Each gets an equal share of the time that is left. If that is too little, the gravest get it all."""
    groups = triage(open_run(directory)).groups
    # The machine that drives a cluster may lack the device.
    if not seconds or job.cluster:
        yield from groups
        return
    with Pool(job.settings, replace(job.resources, workers=1)) as pool:
        pool.describe()
        deadline = time.monotonic() + seconds
        for done, group in enumerate(groups):
            left = deadline - time.monotonic()
            # Each try of a line that hangs would take the whole time limit.
            if left > 0 and group.cause.category != "timeout":
                shrink_group(pool, group, max(left / (len(groups) - done), min(left, _LEAST_SECONDS)))
            yield group
