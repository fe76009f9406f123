"""The distinct failures of a finished run, each made as small as the time allows."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from apitest.sweep.job import Job
from apitest.sweep.pool import Pool
from apitest.triage.groups import Group, triage
from apitest.triage.logs import open_run
from apitest.triage.shrink import shrink_group


def shrunk_groups(job: Job, directory: Path, seconds: float) -> Iterator[Group]:
    """Each gets an equal share of the time that is left."""
    groups = triage(open_run(directory)).groups
    # The machine that drives a cluster may lack the device.
    if not seconds or job.cluster:
        yield from groups
        return
    with Pool(job.settings, replace(job.resources, workers=1)) as pool:
        pool.describe()
        deadline = time.monotonic() + seconds
        for done, group in enumerate(groups):
            if (left := deadline - time.monotonic()) > 0:
                shrink_group(pool, group, left / (len(groups) - done))
            yield group
