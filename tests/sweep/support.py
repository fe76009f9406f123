"""Run sweeps with the planted checker, and look at what they leave."""

import json
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from apitest.cli.main import main
from apitest.core.verdict import CATEGORIES

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
MODE = ["--mode", "paddle_only"]


def options(*lines: str) -> list[str]:
    return [word for line in lines for word in ("--config", line)]


def run(*arguments: object) -> int:
    """In this process, with real workers, into ./log unless another directory is named."""
    return main([*MODE, "--log-dir", "log", "--workers", "2", *map(str, arguments)])


def start(*arguments: object, **popen: Any) -> subprocess.Popen:
    command = [
        sys.executable,
        "-m",
        "apitest",
        *MODE,
        "--log-dir",
        "log",
        "--workers",
        "2",
        *map(str, arguments),
    ]
    # A shell's background job ignores SIGINT, and so would the sweep that a test interrupts.
    popen.setdefault("preexec_fn", partial(signal.signal, signal.SIGINT, signal.SIG_DFL))
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **popen)


def write_lines(lines: list[str], name: str = "cases.txt") -> str:
    Path(name).write_text("".join(f"{line}\n" for line in lines))
    return name


def _refuse(constant: str) -> None:
    raise AssertionError(f"{constant} is not JSON")


def records(directory: str = "log") -> dict[str, dict]:
    """Also asserts that no config is there twice, and that the other files agree with results.jsonl."""
    path = Path(directory)
    found = [
        json.loads(line, parse_constant=_refuse) for line in (path / "results.jsonl").read_text().splitlines()
    ]
    assert (path / "checkpoint.txt").read_text().splitlines() == [record["config"] for record in found]
    for category in CATEGORIES:
        listing = path / f"api_config_{category}.txt"
        listed = listing.read_text().splitlines() if listing.exists() else []
        assert listed == [record["config"] for record in found if record["category"] == category]
    by_config = {record["config"]: record for record in found}
    assert len(by_config) == len(found)
    return by_config


def verdicts(directory: str = "log") -> dict[str, str]:
    return {config: record["category"] for config, record in records(directory).items()}


def written(directory: str = "log") -> int:
    path = Path(directory, "results.jsonl")
    return path.read_bytes().count(b"\n") if path.exists() else 0


def mixed_cases(count: int, seconds: float = 0) -> dict[str, str]:
    """Config lines with the category that each must get."""
    kinds = {7: ("do.crash({})", "paddle_crash"), 3: ('do.fail("paddle_error", "no", {})', "paddle_error")}
    usual = (f"do.span({seconds}, {{}})", "pass")
    return {line.format(n): category for n in range(count) for line, category in [kinds.get(n % 25, usual)]}


def until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def _stat(pid: int | str) -> list[str]:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return ["X", "0"]


def is_alive(pid: int) -> bool:
    return _stat(pid)[0] not in "ZX"


def descendants(pid: int) -> list[int]:
    parents = {int(path.name): int(_stat(path.name)[1]) for path in Path("/proc").glob("[0-9]*")}
    found = [pid]
    for ancestor in found:
        found += [child for child, parent in parents.items() if parent == ancestor]
    return found[1:]
