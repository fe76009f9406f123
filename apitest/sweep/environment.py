"""The environment variables that can change a verdict, and so are part of a run's settings."""

import os
import re
from dataclasses import replace

from apitest.settings import Settings

# FLAGS_selected_* only says which device to use, and differs between the shards of one run.
_DECIDING = re.compile(
    r"FLAGS_(?!selected_)\w+|(?:OMP|MKL|OPENBLAS)_NUM_THREADS|NVIDIA_TF32_OVERRIDE|XPU_PADDLE_\w+"
    r"|ENABLE_CINN_IN_DY2ST"
)


def with_environment(settings: Settings) -> Settings:
    """Adds those that this process was given. Any that `settings` has already keep their values."""
    found = {name: value for name, value in os.environ.items() if _DECIDING.fullmatch(name)}
    merged = found | settings.variables
    return replace(settings, environment=tuple(f"{name}={merged[name]}" for name in sorted(merged)))


def environment_differences(first: Settings, second: Settings) -> list[tuple[str, str, str]]:
    """Each variable with its two values. The first release recorded none, so its runs differ from nothing."""
    if first.environment is None or second.environment is None:
        return []
    old, new = first.variables, second.variables
    names = [name for name in sorted(old | new) if old.get(name) != new.get(name)]
    return [(name, old.get(name, "unset"), new.get(name, "unset")) for name in names]
