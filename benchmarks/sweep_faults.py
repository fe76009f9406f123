"""Do kills, shards and a lost Dask node leave a real sweep's verdicts as they were?

python benchmarks/sweep_faults.py --mode MODE FILE... [other options of a run]
"""

import contextlib
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from apitest.sweep.records import read_results

APITEST = [sys.executable, "-m", "apitest"]
KILLS = 20


def start(log: Path, *options: str) -> psutil.Popen:
    return psutil.Popen([*APITEST, *sys.argv[1:], "--log-dir", str(log), *options], stdout=subprocess.DEVNULL)


def verdicts(log: Path) -> list[tuple[str, str]]:
    return sorted((result.config, result.category) for result in read_results(log))


def written(log: Path) -> int:
    path = log / "results.jsonl"
    return path.read_bytes().count(b"\n") if path.exists() else 0


def until(condition: Callable[[], object]) -> None:
    while not condition():
        time.sleep(0.01)


def killed(log: Path, total: int) -> None:
    sweep, made = start(log), 0
    for kill in range(KILLS):
        # Every fourth kill falls anywhere, start-up included; the others are spread over the cases.
        if kill % 4 == 3:
            goal = 0
            time.sleep(random.uniform(0.2, 2))
        else:
            goal = (kill + random.random()) * total * 0.8 / KILLS
        until(lambda: sweep.poll() is not None or (written(log) >= goal and sweep.children()))  # noqa: B023
        if sweep.poll() is not None:
            break
        family = sweep.children(recursive=True)
        victims = [[sweep], random.sample(family, min(len(family), 1)), [sweep, *family]][kill % 3]
        for victim in victims:
            with contextlib.suppress(psutil.NoSuchProcess):
                victim.kill()
        made += 1
        if sweep in victims:
            sweep.wait()
            sweep = start(log)
    sweep.wait()
    print(f"  {made} kills were made")


def sharded(log: Path, total: int) -> None:
    shards = [f"{log}{index}" for index in range(4)]
    for index, shard in enumerate(shards):
        start(Path(shard), "--shard", f"{index}/4").wait()
    subprocess.run([*APITEST, "merge", str(log), *shards], stdout=subprocess.DEVNULL)


def clustered(log: Path, total: int) -> None:
    announced = log.with_name("dask.json")
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["distributed.cli.dask_worker", "--nthreads", "1", "--no-nanny", "--local-directory", log.parent]
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", *role, *local, "--scheduler-file", announced], stderr=subprocess.DEVNULL
        )
        for role in (["distributed.cli.dask_scheduler", "--port", "0"], worker, worker)
    ]
    try:
        until(lambda: announced.exists() and announced.read_text().endswith("}"))
        sweep = start(log, "--cluster", json.loads(announced.read_text())["address"])
        until(lambda: sweep.poll() is not None or written(log) > total / 2)
        processes[1].kill()
        print(f"  a node was killed after {written(log):,} cases")
        sweep.wait()
    finally:
        for process in processes:
            process.kill()
            process.wait()


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        start(Path(folder, "undisturbed")).wait()
        expected, wrong = verdicts(Path(folder, "undisturbed")), 0
        for scenario in (killed, sharded, clustered):
            print(scenario.__name__, flush=True)
            log, started = Path(folder, scenario.__name__), time.monotonic()
            scenario(log, len(expected))
            found = verdicts(log)
            differing = sorted(set(found) ^ set(expected))
            seconds = time.monotonic() - started
            print(f"  {len(found):,} of {len(expected):,} verdicts, {len(differing)} differ, {seconds:.0f} s")
            for config, category in differing[:10]:
                print(f"    {category} {config}")
            wrong += found != expected
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
