"""What a runner is to its mode, and who is to blame when it fails."""

from typing import Literal, NamedTuple

Role = Literal["subject", "baseline"]
"""The subject is what a mode tests, and the baseline is what it is held to."""


RERUN = "rerun"
"""The stage that announces a run for the comparator's measurements. Each has the time limit to itself."""


class Blame(NamedTuple):
    """The categories under which a runner's own faults are filed."""

    wrong: str
    raised: str
    crashed: str
    device_fault: str


PADDLE = Blame("paddle_accuracy", "paddle_error", "paddle_crash", "paddle_cuda")
REFERENCE = Blame("torch_error", "torch_error", "torch_error", "torch_error")
TORCH = Blame("torch_accuracy", "torch_error", "torch_error", "torch_error")
"""Where torch is what is tested."""
KERNEL = Blame("kernel_error", "kernel_error", "kernel_error", "kernel_error")


class Progress(NamedTuple):
    """Where a worker is. Its parent reads this to place a crash or a timeout."""

    stage: str
    crashed: str = PADDLE.crashed
    """The category of a crash here."""
    statement: str = ""
    """The name of the call that is running, if that is known."""
    pattern: str = ""
    """The gradient pattern that is being tried, encoded."""
    runner: str = ""
    shapes: str = ""
    """Those of the inputs, encoded, if the case has been resized."""
    order: str = ""
    """`2` while second derivatives are being checked."""
    figures: str = ""
    """As JSON, for the finding of a crash here."""
