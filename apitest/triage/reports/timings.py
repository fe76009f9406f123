"""What the reports of the modes that measure time share."""

import json
from pathlib import Path
from typing import Any

from apitest.core.records import Record
from apitest.sweep.records import read_records


def timed_records(directory: Path) -> list[Record]:
    return [
        r for r in read_records(directory) if r["category"] == "pass" and "timing" in r.get("figures", {})
    ]


def new_figure(title: str, width: float, height: float) -> Any:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle(title, parse_math=False)
    return figure


def publish(stem: Path, table: str, data: dict[str, Any], figure: Any, shown: str | None = None) -> None:
    """Writes the three files, and prints the table or the part of it that is `shown`."""
    stem.with_suffix(".txt").write_text(table, errors="replace")
    stem.with_suffix(".json").write_text(json.dumps(data, indent=1))
    figure.savefig(stem.with_suffix(".png"))
    print(f"\n{shown or table}\nAlso in {stem}.txt, .json and .png")
