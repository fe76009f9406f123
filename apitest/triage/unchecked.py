"""The cases of one category that neither passed in full nor failed."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

from apitest.core.records import Result
from apitest.core.text import first_line
from apitest.triage.causes import without_particulars

MOST_LINES = 200
_MESSAGE = re.compile(r'"message":("[^"\\]*(?:\\.[^"\\]*)*")')


@dataclass
class Reason:
    words: str
    """Those of its first case."""
    count: int = 0
    configs: list[str] = field(default_factory=list)
    """The first `MOST_LINES`."""


@dataclass
class Unchecked:
    apis: Counter[str] = field(default_factory=Counter)
    reasons: dict[tuple[str, str], Reason] = field(default_factory=dict)
    """By API, and by the reason without its particulars."""

    def add(self, api: str, result: Result) -> None:
        self.apis[api] += 1
        words = _why(result)
        key = api, without_particulars(words)
        reason = self.reasons.get(key) or self.reasons.setdefault(key, Reason(words))
        reason.count += 1
        if reason.count <= MOST_LINES:
            reason.configs.append(result.config)


def _why(result: Result) -> str:
    if result.category == "known":
        return "; ".join(map(str, result.record().get("known", ())))
    # Most of a sweep may be of one such category, and decoding whole records would take too long.
    message = _MESSAGE.search(result.encoded)
    return _decoded_first_line(message[1]) if message else ""


@lru_cache(maxsize=1024)
def _decoded_first_line(encoded: str) -> str:
    try:
        return first_line(json.loads(encoded))
    except ValueError:
        return ""
