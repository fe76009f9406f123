"""How often Paddle and torch each repeated themselves."""

from collections import defaultdict
from pathlib import Path

from apitest.sweep.records import read_records


def write_report(directory: Path) -> None:
    configs: defaultdict[tuple[str, bool | None], list[str]] = defaultdict(list)
    for record in read_records(directory):
        for framework, is_stable in record.get("figures", {}).get("stable", {}).items():
            configs[framework, is_stable].append(record["config"])
    print()
    for framework in ("paddle", "torch"):
        stable, unstable = configs[framework, True], configs[framework, False]
        listing = directory / f"unstable_{framework}.txt"
        listing.write_text("".join(f"{config}\n" for config in unstable), errors="replace")
        where = f" (the others are in {listing})" if unstable else ""
        if total := len(stable) + len(unstable):
            print(f"{framework} was bit-identical in {len(stable):,} of {total:,} cases{where}.")
