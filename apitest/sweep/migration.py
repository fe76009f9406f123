"""Give the findings of earlier releases the fields that findings have now. The stored lines never change."""

import re
from typing import Any

_WORST_ELEMENT = re.compile(r"at \[.*?\]: \S+ \S+, \S+ (\S+?)[ ;].*?off by (\S+),")
_TIME_LIMIT = re.compile(r"within the limit of ([0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)?) s")
_GRADIENT = "gradient of "


def upgraded(finding: dict[str, Any]) -> dict[str, Any]:
    """The first release kept the tensor among the figures, and the size of an error only in its message."""
    figures = finding.get("figures", {})
    if not isinstance(label := figures.get("tensor"), str) or "tensor" in finding:
        return finding
    worst = _WORST_ELEMENT.search(finding["message"])
    try:
        relative = float(worst[2]) / abs(complex(worst[1])) if worst else None
    except (ValueError, ZeroDivisionError):
        relative = None
    error = {"absolute": figures.get("largest_difference"), "relative": relative, "share": None}
    return finding | {
        "tensor": label.removeprefix(_GRADIENT),
        "gradient": label.startswith(_GRADIENT),
        "error": error,
    }


def time_limit_of(finding: dict[str, Any]) -> float | None:
    """Of a timeout, in seconds. The first release had it only in the message."""
    if finding["symptom"] != "timeout":
        return None
    worded = _TIME_LIMIT.search(finding["message"])
    return finding.get("figures", {}).get("limit") or (float(worded[1]) if worded else None)
