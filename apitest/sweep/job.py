"""Everything that describes one run."""

from dataclasses import dataclass, field

from apitest.settings import Settings
from apitest.workers.resources import Resources


@dataclass(frozen=True)
class Job:
    settings: Settings
    resources: Resources = field(default_factory=Resources)
    files: tuple[str, ...] = ()
    configs: tuple[str, ...] = ()
    log_dir: str | None = None
    shard: tuple[int, int] = (0, 1)
    retest: tuple[str, ...] = ()
    known: str | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    max_failures: int | None = None
    cluster: str | None = None
    fail_on: str | None = None
    """The least severity that fails the run. None for every failure."""
