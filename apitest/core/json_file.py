"""Read the versioned JSON files that apitest writes."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from apitest.core.errors import UsageError


def read_versioned(path: Path, kind: str, version: int, is_whole: Callable[[Any], bool]) -> dict[str, Any]:
    """The file that marks its directory as a `kind`. `is_whole` may also raise on damaged content."""
    try:
        content = json.loads(path.read_bytes())
        found = content["format"]
        if found == version and not is_whole(content):
            raise ValueError
    except OSError as error:
        raise UsageError(f"{path.parent} is not a {kind} ({path}: {error.strerror}).") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise UsageError(f"{path} is damaged, or was not written by apitest.") from None
    if found != version:
        raise UsageError(f"{path} has format {found}, and this apitest reads format {version}.")
    return content
