"""The command line that stands for some settings."""

import shlex
from dataclasses import fields
from functools import lru_cache

from apitest.core.records import Record
from apitest.settings import Settings

_DEFAULTS = {field.name: field.default for field in fields(Settings)}
# Linux takes no single argument above 128 KiB.
_LONGEST_ARGUMENT = 100_000


def flag_of(setting: str) -> str:
    """`backward=True` is turned off by --no-backward, and `plugins=()` is filled by repeating --plugin."""
    default, name = _DEFAULTS[setting], setting.replace("_", "-")
    if default is True:
        return f"--no-{name}"
    return f"--{name.removesuffix('s')}" if default == () else f"--{name}"


@lru_cache
def settings_arguments(settings: Settings) -> tuple[str, ...]:
    arguments = []
    for name, default in _DEFAULTS.items():
        value = getattr(settings, name)
        # The default device depends on the machine, so it is always spelled out.
        if value == default and name != "device":
            continue
        if isinstance(value, bool):
            arguments.append(flag_of(name))
            continue
        for item in value if isinstance(value, tuple) else (value,):
            arguments += _option(flag_of(name), str(item))
    return tuple(arguments)


def _option(flag: str, value: str) -> list[str]:
    return [f"{flag}={value}"] if value.startswith("-") else [flag, value]


def replay_command(record: Record, settings: Settings) -> str:
    """A shell command that checks the record's config again, on the same inputs."""
    command = ["python", "-m", "apitest", *settings_arguments(settings)]
    if any(finding["symptom"] == "sanitizer" for finding in record.get("findings", ())):
        command.append("--sanitizer")
    config = record["config"]
    if len(config) > _LONGEST_ARGUMENT:
        return f"printf '%s\\n' {shlex.quote(config)} | {shlex.join(command)} -"
    return shlex.join([*command, *_option("--config", config)])
