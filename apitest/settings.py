"""The choices that decide a verdict. How a sweep is scheduled is not among them."""

from dataclasses import dataclass

NO_COMPILER = "none"
"""As `compile_backend`, it leaves out a kernel's compiled checks."""


@dataclass(frozen=True)
class Settings:
    mode: str
    device: str = "cpu"
    """Paddle's name for the kind of device; a worker sees one device of that kind."""
    values: str = "ordinary"
    seed: int = 0
    amp: bool = False
    backward: bool = True
    plugins: tuple[str, ...] = ()
    reference_device: str | None = None
    compile_backend: str = "inductor"
    atol: float | None = None
    rtol: float | None = None
    bitwise: bool = False
    tolerances: str | None = None
    """A YAML file of per-API overrides."""
    dynamic_shapes: bool = False
    recording: str | None = None
    """The directory that record mode writes and replay mode reads."""
    static: bool = False
    """Whether record and replay run `to_static` in place of dygraph."""
    environment: tuple[str, ...] | None = None
    """`NAME=value` for each variable that workers get and that can change a verdict. None if not recorded."""
    model: str | None = None
    """The .json of a saved model, which inference mode checks in place of programs."""
    weights: str | None = None
    invalid: bool = False
    """Whether the lines are meant to be rejected."""
    order: int = 1
    """With 2, second derivatives are compared too."""

    @property
    def variables(self) -> dict[str, str]:
        pairs = (entry.partition("=") for entry in self.environment or ())
        return {name: value for name, _, value in pairs}

    @property
    def torch_device(self) -> str:
        return self.reference_device or ("gpu" if self.device == "gpu" else "cpu")
