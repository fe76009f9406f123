"""The table, JSON and plot of performance mode, worst ratio first."""

from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

from apitest.config.names import api_of
from apitest.sweep.manifest import read_manifest
from apitest.sweep.records import read_results
from apitest.triage.reports.timings import new_figure, publish, timed_records

_FORMAT = 1
_SHOWN = 20
_LABELLED = 5
_STEPS = {"forward": "o", "backward": "x"}


class Row(NamedTuple):
    ratio: float
    step: str
    paddle_us: float
    torch_us: float
    config: str


def _rows(directory: Path) -> list[Row]:
    rows = []
    for record in timed_records(directory):
        ours, theirs = (record["figures"]["timing"][name] for name in ("paddle", "torch"))
        rows += [
            Row(ours[step] / theirs[step], step, ours[step] * 1e6, theirs[step] * 1e6, record["config"])
            for step in _STEPS
            if ours.get(step) and theirs.get(step)
        ]
    return sorted(rows, reverse=True)


def _plot(rows: list[Row], title: str) -> Any:
    figure = new_figure(title, 8, 5)
    axes = figure.add_subplot(
        xscale="log", yscale="log", xlabel="torch, us", ylabel="Paddle's time / torch's"
    )
    for step, marker in _STEPS.items():
        chosen = [row for row in rows if row.step == step]
        axes.scatter([r.torch_us for r in chosen], [r.ratio for r in chosen], s=14, marker=marker, label=step)
    axes.axhline(1, color="grey", linestyle="--")
    worst_of_api: dict[str, Row] = {}
    for row in rows:
        worst_of_api.setdefault(api_of(row.config).rpartition(".")[2], row)
    for api, row in list(worst_of_api.items())[:_LABELLED]:
        axes.annotate(f" {api}", (row.torch_us, row.ratio), fontsize=8, parse_math=False)
    axes.legend()
    return figure


def write_report(directory: Path) -> None:
    rows = _rows(directory)
    timed_out = [result.config for result in read_results(directory) if result.category == "timeout"]
    if not rows:
        return print("\nNothing was timed on both sides.")
    manifest = read_manifest(directory)
    title = f"Paddle on {manifest.get('device')} against torch on {manifest.get('torch_device')}"
    ratios = {step: [row.ratio for row in rows if row.step == step] for step in _STEPS}
    means = {step: geometric_mean(values) for step, values in ratios.items() if values}
    lines = [
        f"{title}; geometric mean: " + ", ".join(f"{step} {mean:.2f}x" for step, mean in means.items()),
        f"{'ratio':>12}  {'step':<9}{'Paddle us':>14}{'torch us':>14}  config",
        *(f"{'timeout':>12}{'':41}{config}" for config in timed_out),
        *(f"{r.ratio:11,.2f}x  {r.step:<9}{r.paddle_us:14,.1f}{r.torch_us:14,.1f}  {r.config}" for r in rows),
    ]
    data = {
        "format": _FORMAT,
        "versions": manifest.get("versions"),
        "geometric_mean": means,
        "timed_out": timed_out,
        "results": [row._asdict() for row in rows],
    }
    shown = "".join(f"{line[:170]}\n" for line in lines[: _SHOWN + 2])
    return publish(directory / "performance", "\n".join(lines) + "\n", data, _plot(rows, title), shown)
