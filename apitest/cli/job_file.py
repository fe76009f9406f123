"""A job file holds a run's options under their command-line names. docs/sweeps.md has an example."""

import os
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from apitest.cli import values
from apitest.config.suites import known_lists
from apitest.core.errors import UsageError
from apitest.core.yaml_file import load_versioned, reject_unknown

VERSION = 1
_PATHS = ("files", "log_dir", "recording")
_NOT_IN_A_JOB = ("help", "job")


def fill_from_job(args: Namespace, parser: ArgumentParser) -> None:
    """Sets the options that the command line left alone."""
    path = args.job
    actions = {
        name.lstrip("-").replace("_", "-"): action
        for action in parser._actions
        for name in (action.dest, *action.option_strings)
        if action.dest not in _NOT_IN_A_JOB
    }
    for key, given in load_versioned(path, "a job file has lines such as `mode: accuracy`", VERSION).items():
        name = str(key).lstrip("-").replace("_", "-")
        reject_unknown([name], actions, path, "option")
        action = actions[name]
        try:
            value = _value(action, name, given, Path(path).parent)
        except (ArgumentTypeError, ValueError) as error:
            raise UsageError(f"{path}: {key}: {error}") from error
        if value is not None and getattr(args, action.dest) == action.default:
            setattr(args, action.dest, value)


def _value(action: Action, name: str, given: Any, folder: Path) -> Any:
    if given is None:
        return None
    if action.nargs == 0:
        if not isinstance(given, bool):
            raise ValueError(f"expected true or false, not {given!r}")
        # `backward: false` and `no-backward: true` say the same.
        return given != name.startswith("no-")
    items = given if isinstance(given, list) else [given]
    if any(isinstance(item, list | dict) or item is None for item in items):
        raise ValueError("expected plain values. Put one that holds ': ' in single quotes")
    texts = [str(item).strip() for item in items]
    # Repeatable options gather their values in a list; a list for any other is what commas spell.
    repeatable = action.nargs == "*" or type(action).__name__ in ("_AppendAction", "_ExtendAction")
    if not repeatable and len(texts) != 1 and action.type is not values.gpu_list:
        raise ValueError("expected one value, not a list")
    converted = [_convert(action, text, folder) for text in (texts if repeatable else [",".join(texts)])]
    if not repeatable:
        return converted[0]
    return [item for value in converted for item in (value if isinstance(value, list) else [value])]


def _convert(action: Action, text: str, folder: Path) -> Any:
    is_users_list = action.dest == "known" and text not in known_lists()
    if (action.dest in _PATHS or action.type is values.existing_file or is_users_list) and text != "-":
        text = str(folder / os.path.expanduser(text))  # noqa: PTH111 - Path raises for an unknown user
    value = action.type(text) if callable(action.type) else text
    if action.choices is not None and value not in action.choices:
        raise ValueError(f"expected one of {', '.join(map(str, action.choices))}, not {text!r}")
    return value
