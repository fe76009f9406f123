"""Give the findings of earlier releases the fields that findings have now. The stored lines never change."""

import re
from typing import Any

_WORST_ELEMENT = re.compile(r"at \[.*?\]: \S+ \S+, \S+ (\S+?)[ ;].*?off by (\S+),")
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
