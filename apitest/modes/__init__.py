"""A mode is a choice of runners, and of how strictly they must agree. This table imports no framework."""

from dataclasses import dataclass, replace

from apitest.core.errors import UsageError
from apitest.settings import Settings


@dataclass(frozen=True)
class ModeInfo:
    help: str
    factory: str
    """`module:name` of a callable that takes `Settings` and returns a `Mode`."""
    frameworks: tuple[str, ...]
    """Top-level modules that a worker needs, in import order."""
    optional_frameworks: tuple[str, ...] = ()
    """Those that it uses for every case if they are installed."""
    exclusive: bool = False
    """Whether a case must have its device to itself, as timings do."""
    threads: int = 1
    """For each worker's OpenMP and BLAS, unless the user's environment says otherwise."""
    leaks: bool = False
    """Whether workers must be replaced as they grow: Paddle keeps a part of every program for good."""
    writes_files: bool = False
    """Whether workers make temporary files. The parent then owns their TMPDIR, as they may be killed."""
    report: str | None = None
    """`module:name` of a function that the parent calls with the log directory's `Path` after the run."""


MODES = {
    "paddle_only": ModeInfo(
        "forward and backward in dygraph", "apitest.modes.paddle_only:PaddleOnly", ("paddle",)
    ),
    "static_vs_dygraph": ModeInfo(
        "dygraph against to_static", "apitest.modes.static:StaticVsDygraph", ("paddle",), leaks=True
    ),
    "cinn_vs_dygraph": ModeInfo(
        "dygraph against CINN", "apitest.modes.static:CinnVsDygraph", ("paddle",), leaks=True
    ),
    "inference": ModeInfo(
        "the paddle.inference predictor against dygraph",
        "apitest.modes.inference:inference",
        ("paddle",),
        leaks=True,
        writes_files=True,
    ),
    "accuracy": ModeInfo(
        "Paddle against a torch reference", "apitest.modes.accuracy:Accuracy", ("paddle", "torch")
    ),
    "inductor": ModeInfo(
        "the torch reference under torch.compile against torch eager",
        "apitest.modes.inductor:Inductor",
        ("torch", "paddle"),
        leaks=True,
    ),
    "stability": ModeInfo(
        "repeated runs are bit-identical",
        "apitest.modes.stability:Stability",
        ("paddle",),
        optional_frameworks=("torch",),
        threads=2,
        report="apitest.triage.reports.stability:write_report",
    ),
    "layout": ModeInfo("strided views against contiguous inputs", "apitest.modes.layout:Layout", ("paddle",)),
    "device_vs_cpu": ModeInfo("--device against the CPU", "apitest.modes.device:DeviceVsCpu", ("paddle",)),
    "record": ModeInfo("store results in --recording", "apitest.modes.recorded:Record", ("paddle",)),
    "replay": ModeInfo("dygraph against --recording", "apitest.modes.recorded:Replay", ("paddle",)),
    "performance": ModeInfo(
        "Paddle's time against torch's",
        "apitest.modes.performance:Performance",
        ("paddle", "torch"),
        exclusive=True,
        report="apitest.triage.reports.performance:write_report",
    ),
    "kernel": ModeInfo(
        "a custom kernel against its reference", "apitest.modes.kernel.check:KernelCheck", ("torch", "triton")
    ),
    "kernel_bench": ModeInfo(
        "time custom kernels on a GPU",
        "apitest.modes.kernel.bench:KernelBench",
        ("torch", "triton"),
        exclusive=True,
        report="apitest.triage.reports.kernel_bench:write_report",
    ),
    "kernel_warm": ModeInfo(
        "check and compile what kernel_bench will time, in parallel",
        "apitest.modes.kernel.bench:KernelWarm",
        ("torch", "triton"),
    ),
}
VALUES = ("ordinary", "all", "invalid")
ORDERS = (1, 2)
_OF_SECOND_ORDER = (
    "paddle_only",
    "accuracy",
    "static_vs_dygraph",
    "cinn_vs_dygraph",
    "device_vs_cpu",
    "kernel",
)
_JUDGING_PADDLE = (
    "paddle_only",
    "accuracy",
    "static_vs_dygraph",
    "cinn_vs_dygraph",
    "inference",
    "stability",
    "layout",
    "device_vs_cpu",
)
_ONLY_FOR = {
    "invalid": _JUDGING_PADDLE,
    "dynamic_shapes": ("static_vs_dygraph", "cinn_vs_dygraph", "inference"),
    **dict.fromkeys(("model", "weights"), ("inference",)),
    **dict.fromkeys(("recording", "static"), ("record", "replay")),
}


def validated(settings: Settings) -> Settings:
    """Refuses what would otherwise be ignored, and so seem to have been checked."""
    if settings.mode not in MODES:
        raise UsageError(f"There is no mode {settings.mode!r}. Choose from {', '.join(MODES)}.")
    if settings.values not in VALUES:
        raise UsageError(f"values is ordinary, all or invalid, not {settings.values!r}.")
    if settings.values == "invalid" and (settings.mode not in _JUDGING_PADDLE or settings.model):
        choices = " or ".join(_JUDGING_PADDLE)
        raise UsageError(f"--values invalid goes only with --mode {choices}, and not with a saved model.")
    _validate_order(settings)
    for name, modes in _ONLY_FOR.items():
        if getattr(settings, name) and settings.mode not in modes:
            raise UsageError(f"--{name.replace('_', '-')} goes only with --mode {' or '.join(modes)}.")
    return _with_weights(settings, settings.model) if settings.model or settings.weights else settings


def _validate_order(settings: Settings) -> None:
    if settings.order not in ORDERS:
        raise UsageError(f"order is 1 or 2, not {settings.order!r}.")
    if settings.order == 2 and settings.mode not in _OF_SECOND_ORDER:
        raise UsageError(f"--order 2 goes only with --mode {' or '.join(_OF_SECOND_ORDER)}.")
    if settings.order == 2 and (settings.dynamic_shapes or not settings.backward):
        raise UsageError("--order 2 goes with neither --no-backward nor --dynamic-shapes.")


def _with_weights(settings: Settings, model: str | None) -> Settings:
    from apitest.config.saved_model import SavedModel

    if model is None:
        raise UsageError("--weights goes only with --model.")
    if settings.dynamic_shapes or settings.amp:
        raise UsageError("A saved model has its shapes and dtypes, so leave out --dynamic-shapes and --amp.")
    return replace(settings, weights=SavedModel.read(model).weights_file(model, settings.weights))
