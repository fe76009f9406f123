"""The command line that stands for some settings."""

import shlex
from dataclasses import fields
from functools import lru_cache

from apitest.core.records import Record
from apitest.settings import Settings
from apitest.sweep.migration import time_limit_of

OPTIONS = {field.name: field.default for field in fields(Settings) if field.name != "environment"}
"""The settings that are given as options, with their defaults."""
# Linux takes no single argument above 128 KiB.
_LONGEST_ARGUMENT = 100_000


def flag_of(setting: str) -> str:
    """`backward=True` is turned off by --no-backward, and `plugins=()` is filled by repeating --plugin."""
    default, name = OPTIONS[setting], setting.replace("_", "-")
    if default is True:
        return f"--no-{name}"
    return f"--{name.removesuffix('s')}" if default == () else f"--{name}"


@lru_cache
def settings_arguments(settings: Settings) -> tuple[str, ...]:
    arguments = []
    for name, default in OPTIONS.items():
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


def replay_command(record: Record, settings: Settings, subcommand: str | None = None) -> str:
    """A shell command that checks the record's config again, on the same inputs."""
    command = ["env", *settings.environment] if settings.environment else []
    command += ["python", "-m", "apitest"]
    if subcommand:
        command.append(subcommand)
    command += settings_arguments(settings)
    findings = record.get("findings", ())
    if any(finding["symptom"] == "sanitizer" for finding in findings):
        command.append("--sanitizer")
    if limit := next(filter(None, map(time_limit_of, findings)), None):
        command += ["--timeout", f"{limit:g}"]
    config = record["config"]
    if fits_an_argument(config):
        return shlex.join([*command, *_option("--config", config)])
    # printf turns the escapes back, so the command itself holds nothing that a terminal would obey.
    escaped = "".join(c if c.isprintable() and c != "\\" else _octal(c) for c in config)
    return f"printf '%b\\n' {shlex.quote(escaped)} | {shlex.join(command)} -"


def fits_an_argument(config: str) -> bool:
    return len(config) <= _LONGEST_ARGUMENT and config.replace("\t", " ").isprintable()


def _octal(character: str) -> str:
    return "".join(f"\\0{byte:03o}" for byte in character.encode(errors="surrogatepass"))
