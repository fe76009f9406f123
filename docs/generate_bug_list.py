"""Print docs/paddle-bugs.md from the shipped known-failures file. `make docs` runs this."""

import html
import re
from pathlib import Path

from apitest.sweep.known_file import KnownCause, load_causes
from apitest.sweep.replay import flag_of
from apitest.sweep.severity import HARMS, SEVERITIES

KNOWN = Path(__file__).parents[1] / "api_configs/known/paddle-3.3.1-cpu.yaml"
PYLAYER_SCRIPT = """\
import paddle


class Double(paddle.autograd.PyLayer):
    forward = staticmethod(lambda ctx, x: x * 2)
    backward = staticmethod(lambda ctx, dy: dy * 2)


y = Double.apply(paddle.to_tensor([1.0], stop_gradient=False))
y.backward(retain_graph=True)
y.backward()  # SIGSEGV
"""
PAGE = """\
# Paddle bugs found so far

{count} causes in Paddle 3.3.1's CPU wheel, with numpy 2.4. They are model-labelled: each was judged against
float64, finite differences and Paddle's docstrings, and none has been confirmed by Paddle's maintainers.
`make docs` generates this page from [the known-failures file](../api_configs/known/{name}).

| Severity | Causes | What the example shows |
|---|---|---|
{counts}

Failures count as one cause where they share Paddle's code, a compiler pass or a diagnosis. The same mistake
in two kernels, such as a crash on a frozen input, counts twice, since each needs its own fix. *Prim* is the
step on the way to CINN that splits operators into primitive ones.

```sh
python -m apitest --mode accuracy --config 'EXAMPLE'              # or with the options in its row
python -m apitest repro --mode accuracy --config 'EXAMPLE'        # a script that needs only numpy and Paddle
python -m apitest --mode accuracy --suite docstrings --known {stem}
```

## What has been checked

Every shipped suite but `big_tensor` and `kernels` was swept under `--known {stem}` in `accuracy`,
`cinn_vs_dygraph` and `inference`, with `--values all` and seed 0 on an x86-64 CPU: `accuracy` with AVX-512,
and the others without. No cause was stale, and `accuracy` is clean. These lines still fail:

| Mode | Lines | Why |
|---|---|---|
| `cinn_vs_dygraph` | 11 | [Rounding](benchmarks.md#quality-of-verdicts) on edge values |
| `cinn_vs_dygraph` | 11 | `heaviside` of NaN is NaN under Prim and 0 in dygraph; the docs give neither |
| `cinn_vs_dygraph` | 1 | oneDNN aborts in the gradient of a bfloat16 `log`. Seen only without AVX-512 |
| `inference` | 4 | Rounding on extreme values |
| `inference` | 1 | A program with `conv2d` gives a wrong result, and its cause has not been traced |

The two causes whose ids end in `without-avx512` show only on a CPU that lacks those instructions. There the
crash of the fused norms hides their other bugs.

Other seeds, modes and values can fail in ways that no matcher names. So can a bug that reads freed memory,
which shows differently from run to run.

`python benchmarks/known_scripts.py DIR` writes the script of each cause, and runs it with only numpy and
Paddle. [Benchmarks](benchmarks.md#triage) has the counts.

{bugs}
## A bug that no line can show

Any `PyLayer` kills the process in a second backward pass through a kept graph. It is not in the counts above.

```python
{script}```

## Not worth a report

`--known` excuses {other_count} more differences. They are not counted as bugs, since a maintainer could
rightly decline them or their cause is not known.

{others}
"""


def options(cause: KnownCause) -> str:
    """Those that its example needs, where `--mode accuracy` is not enough."""
    words = [
        flag_of(name) if isinstance(value, bool) else f"{flag_of(name)} {value}"
        for name, value in cause.settings.items()
    ]
    return f"`{' '.join(words)}`" if words else ""


def row(cause: KnownCause) -> str:
    description = re.sub(r"([\\`*_|\[\]])", r"\\\1", html.escape(cause.description, quote=False))
    return f"| {cause.id} | {description} | `{cause.example}` | {options(cause)} |"


def table(causes: list[KnownCause]) -> str:
    return "\n".join(["| Id | What is wrong | Example | Options |", "|---|---|---|---|", *map(row, causes)])


def page() -> str:
    causes = load_causes(str(KNOWN))
    bugs = {
        harm: [cause for cause in causes if cause.reportable and cause.severity == harm] for harm in HARMS
    }
    others = [cause for cause in causes if not cause.reportable]
    return PAGE.format(
        count=len(causes) - len(others),
        name=KNOWN.name,
        stem=KNOWN.stem,
        counts="\n".join(f"| [{harm}](#{harm}) | {len(bugs[harm])} | {SEVERITIES[harm]} |" for harm in HARMS),
        bugs="\n".join(f"## {harm.capitalize()}\n\n{table(bugs[harm])}\n" for harm in HARMS),
        script=PYLAYER_SCRIPT,
        other_count=len(others),
        others=table(others),
    )


if __name__ == "__main__":
    print(page(), end="")
