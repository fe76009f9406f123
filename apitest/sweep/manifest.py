"""run.json: what a log directory's verdicts were reached with."""

import hashlib
import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from apitest.core.errors import UsageError
from apitest.core.json_file import read_versioned
from apitest.settings import Settings
from apitest.sweep.environment import environment_differences

MANIFEST = "run.json"
FORMAT = 1
FILE_SETTINGS = ("plugins", "tolerances", "model", "weights")
"""The settings that name files. They are compared by content, and are sent to a cluster's nodes."""
SELECTION = ("known", "include", "exclude")
"""These may change on resuming, and are then applied to the earlier results too."""
Manifest = dict[str, Any]


def read_file(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error


def digest(path: str) -> str:
    return hashlib.sha256(read_file(path)).hexdigest()[:16]


def files_of(settings: Settings, name: str) -> tuple[str, ...]:
    value = getattr(settings, name)
    return (value,) if isinstance(value, str) else value or ()


def new_manifest(settings: Settings, shard: tuple[int, int], sanitizer: bool) -> Manifest:
    digests = {name: [digest(path) for path in files_of(settings, name)] for name in FILE_SETTINGS}
    manifest = {
        "format": FORMAT,
        "settings": asdict(settings),
        "digests": digests,
        "shard": shard,
        "sanitizer": sanitizer,
    }
    return json.loads(json.dumps(manifest))


def read_manifest(directory: str | Path) -> Manifest:
    def is_whole(manifest: Manifest) -> bool:
        differences(manifest, manifest)  # Raises if a field is missing.
        return len(manifest["shard"]) == 2

    return read_versioned(Path(directory) / MANIFEST, "log directory", FORMAT, is_whole)


def settings_of(manifest: Manifest) -> Settings:
    names = {field.name for field in fields(Settings)}
    stored = {name: value for name, value in manifest["settings"].items() if name in names}
    hashable: dict[str, Any] = {name: tuple(v) if type(v) is list else v for name, v in stored.items()}
    return Settings(**hashable)


def differences(first: Manifest, second: Manifest) -> list[str]:
    """What keeps two runs' verdicts from standing side by side. Versions count once both are known."""
    found = []
    settings = asdict(settings_of(first)), asdict(settings_of(second))
    for name, value in settings[0].items():
        if name in FILE_SETTINGS:
            if first["digests"].get(name, []) != second["digests"].get(name, []):
                found.append(f"the content of the {name} files differs")
        elif name != "environment" and value != settings[1][name]:
            found.append(f"{name} is {settings[1][name]}, not {value}")
    variables = environment_differences(settings_of(first), settings_of(second))
    found += [f"{name} is {new}, not {old}" for name, old, new in variables]
    if first.get("sanitizer", False) != second.get("sanitizer", False):
        found.append(f"--sanitizer is {'on' if second.get('sanitizer') else 'off'}")
    if "versions" in first and "versions" in second:
        found += version_differences(first, second)
    return found


def version_differences(first: Manifest, second: Manifest) -> list[str]:
    old, new = first["versions"], second["versions"]
    return [
        f"{name} is version {new.get(name)}, not {old.get(name)}"
        for name in old | new
        if old.get(name) != new.get(name)
    ]
