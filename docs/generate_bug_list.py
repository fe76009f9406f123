"""Print docs/paddle-bugs.md from the shipped known-failures file. `make docs` runs this."""

import html
import re
from pathlib import Path

from apitest.sweep.known_file import KnownCause, load_causes

KNOWN = Path(__file__).parents[1] / "api_configs/known/paddle-3.3.1-cpu.yaml"
STATIC_MODES = {"static_vs_dygraph", "cinn_vs_dygraph"}
INTRODUCTION = """# Paddle bugs found so far

{count} faults of Paddle 3.3.1's CPU wheel, with numpy 2.4. They are model-labelled: each was judged against
float64, finite differences and Paddle's docstrings, and none has been confirmed by Paddle's maintainers.
`make docs` generates this page from [the known-failures file](../api_configs/known/{name}).

Check an example with `python -m apitest --mode accuracy --values all --config 'EXAMPLE'`, or with
`--mode cinn_vs_dygraph` in the last section. `--known {stem}` excuses them all.
"""


def section_of(cause: KnownCause) -> str:
    entry = cause.matchers[0]
    if entry.mode and set(entry.mode) <= STATIC_MODES:
        return "Static mode and prim decomposition"
    return "On edge values" if entry.needs_edge_values else "On ordinary values"


def row(entry: KnownCause) -> str:
    reason = re.sub(r"([\\`*_|\[\]])", r"\\\1", html.escape(entry.description, quote=False))
    return f"| `{entry.example}` | {reason} |"


def page() -> str:
    entries = load_causes(str(KNOWN))
    lines = [INTRODUCTION.format(count=len(entries), name=KNOWN.name, stem=KNOWN.stem)]
    for title in ("On ordinary values", "On edge values", "Static mode and prim decomposition"):
        lines += [f"## {title}", "", "| Example | Fault |", "|---|---|"]
        lines += [*(row(entry) for entry in entries if section_of(entry) == title), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")
