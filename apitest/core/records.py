"""A verdict as a line of results.jsonl."""

import json
import math
from typing import Any, NamedTuple

from apitest.core.errors import UsageError

RESULTS = "results.jsonl"
Record = dict[str, Any]


class Result(NamedTuple):
    """A record that is still encoded: most are written without ever being decoded."""

    config: str
    category: str
    encoded: str

    @classmethod
    def of(cls, record: Record) -> "Result":
        return cls(record["config"], record["category"], encode(record))

    def record(self) -> Record:
        try:
            return json.loads(self.encoded)
        except ValueError:
            raise UsageError(
                f"{RESULTS} has a damaged line. Delete it, and its case will run again: {self.config[:200]}"
            ) from None


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if value is None or isinstance(value, str | int):
        return value
    plain = value.tolist() if hasattr(value, "tolist") else value
    return str(value) if type(plain) is type(value) else _plain(plain)


_strict_json = json.JSONEncoder(allow_nan=False, check_circular=False, separators=(",", ":")).encode


def encode(record: Record) -> str:
    """Strict JSON in ASCII: NaN and the infinities become the strings `nan`, `inf` and `-inf`."""
    try:
        return _strict_json(record)
    except (ValueError, TypeError):
        return _strict_json(_plain(record))
