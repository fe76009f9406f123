"""How cases are scheduled. Unlike `Settings`, these may change when a sweep is resumed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Resources:
    workers: int | None = None
    """By default one for each core, or `workers_per_gpu` for each GPU."""
    gpus: tuple[int, ...] | None = None
    """Positions among the visible GPUs; by default all."""
    workers_per_gpu: int | None = None
    timeout: float | None = None
    """Seconds for each run of a case; by default the limit grows with the case's size."""
    memory: float | None = None
    """GB of host memory for all workers together; by default nearly all that is free."""
    sanitizer: bool = False
    confirm_crashes: bool = True
    """A search that expects crashes, and checks its result at the end, can save the second run."""
