"""The benchmark's table, JSON and plot, made from a log directory."""

import math
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from apitest.config.parser import parse_call
from apitest.core.records import Record
from apitest.sweep.manifest import read_manifest
from apitest.triage.reports.timings import new_figure, publish, timed_records

# Smaller problems are bound by the launch, not by memory.
_LARGE_BYTES = 64 * 10**6
_NAME = "kernel_bench"


@dataclass(frozen=True)
class Row:
    config: str
    kernel: str
    dtype: str
    shape: str
    bytes: int
    kernel_us: float
    eager_us: float
    compiled_us: float
    gb_per_s: float
    share_of_copy: float
    over_eager: float
    over_compiled: float


def _row(record: Record) -> Row:
    timing, call = record["figures"]["timing"], parse_call(record["config"])
    if tensors := call.tensors():
        dtype, sizes = tensors[0].dtype, tensors[0].shape
    else:
        given = dict(zip(("rows", "cols", "dtype"), call.args)) | call.kwargs
        dtype, sizes = given.get("dtype", ""), (given.get("rows", 0), given.get("cols", 0))
    bandwidth = timing["bytes"] / timing["kernel"]
    return Row(
        record["config"],
        call.api.removeprefix("apitest.kernels."),
        dtype,
        "x".join(map(str, sizes)),
        timing["bytes"],
        timing["kernel"] * 1e6,
        timing["eager"] * 1e6,
        timing["compiled"] * 1e6,
        bandwidth / 1e9,
        bandwidth / timing["copy_bandwidth"],
        timing["eager"] / timing["kernel"],
        timing["compiled"] / timing["kernel"],
    )


def _summary(rows: list[Row]) -> dict[str, float | None]:
    shares = [row.share_of_copy for row in rows if row.bytes >= _LARGE_BYTES]
    return {
        "shapes": len(rows),
        "over_eager": geometric_mean(row.over_eager for row in rows),
        "over_compiled": geometric_mean(row.over_compiled for row in rows),
        "share_of_copy_from_64_mb": geometric_mean(shares) if shares else None,
        "least_share_of_copy_from_64_mb": min(shares, default=None),
    }


def _table(groups: dict[str, list[Row]]) -> str:
    lines = []
    for title, rows in groups.items():
        lines += ["", title]
        headings = "kernel us", "eager us", "compiled us", "GB/s", "of copy", "over eager", "over compiled"
        lines.append(f"{'shape':>16}" + "".join(f"{heading:>14}" for heading in headings))
        lines += [
            f"{row.shape:>16}{row.kernel_us:14,.1f}{row.eager_us:14,.1f}{row.compiled_us:14,.1f}"
            f"{row.gb_per_s:14,.0f}{row.share_of_copy:14.0%}{row.over_eager:13.2f}x{row.over_compiled:13.2f}x"
            for row in rows
        ]
        summary = _summary(rows)
        line = "geometric mean: {over_eager:.2f}x eager, {over_compiled:.2f}x compiled"
        if summary["share_of_copy_from_64_mb"]:
            line += "; from 64 MB, {share_of_copy_from_64_mb:.0%} of copy"
            line += " (least {least_share_of_copy_from_64_mb:.0%})"
        lines.append(line.format(**summary))
    return "\n".join(lines)


def _plot(groups: dict[str, list[Row]], copy_gb_per_s: float, title: str) -> Any:
    columns = min(len(groups), 3)
    height = math.ceil(len(groups) / columns)
    figure = new_figure(title, 5 * columns, 3.6 * height)
    for position, (name, rows) in enumerate(groups.items(), 1):
        axes = figure.add_subplot(height, columns, position)
        for contender, marker in (("kernel", "o"), ("eager", "x"), ("compiled", "+")):
            speeds = [row.bytes / getattr(row, f"{contender}_us") / 1e3 for row in rows]
            axes.scatter([row.bytes / 1e6 for row in rows], speeds, marker=marker, label=contender)
        axes.axhline(copy_gb_per_s, color="grey", linestyle="--", label="copy")
        axes.set(title=name, xlabel="MB moved", ylabel="GB/s", xscale="log", ylim=(0, None))
        axes.legend()
    return figure


def write_report(directory: Path) -> None:
    timed = timed_records(directory)
    if not timed:
        return print("\nNothing was timed.")
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in sorted(map(_row, timed), key=lambda row: (row.kernel, row.dtype, row.bytes)):
        groups[f"{row.kernel} {row.dtype}"].append(row)
    manifest = read_manifest(directory)
    copy_gb_per_s = max(record["figures"]["timing"]["copy_bandwidth"] for record in timed) / 1e9
    title = f"{manifest.get('gpu', 'unnamed device')}, copy bandwidth {copy_gb_per_s:,.0f} GB/s"
    table = f"{title}\n{_table(groups)}\n"
    report = {
        "gpu": manifest.get("gpu"),
        "versions": manifest.get("versions"),
        "copy_gb_per_s": copy_gb_per_s,
        "summary": {name: _summary(rows) for name, rows in groups.items()},
        "results": [asdict(row) for rows in groups.values() for row in rows],
    }
    return publish(directory / _NAME, table, report, _plot(groups, copy_gb_per_s, title))
