"""Show how far a sweep is: a bar on a terminal, a plain line now and then elsewhere, and progress.json."""

import sys
import time
from collections import deque
from datetime import timedelta
from typing import Any

from apitest.sweep.logdir import PROGRESS, LogDirectory

_SAVE_SECONDS = 1.0
_LINE_SECONDS = 15.0
_RATE_SAMPLES = 300


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else str(timedelta(seconds=round(seconds)))


def progress_line(done: int, total: int | None, failures: int, rate: float) -> str:
    line = f"{done:,} of {total:,} cases ({done / total:.1%})" if total else f"{done:,} cases"
    line += f", {failures:,} failed"
    if rate:
        line += f", {rate:,.1f} a second"
    if rate and total and total > done:
        line += f", {duration((total - done) / rate)} left"
    return line


class Progress:
    def __init__(self, logs: LogDirectory, total: int | None = None) -> None:
        self._logs = logs
        self._saved = self._printed = now = time.monotonic()
        self._samples = deque([(now, logs.tally.total)], _RATE_SAMPLES)
        self._total = total
        self._bar: Any = None
        if sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(initial=logs.tally.total, unit="case", leave=False, dynamic_ncols=True)
        self._save()

    def update(self, total: int | None) -> None:
        tally, now = self._logs.tally, time.monotonic()
        is_news, self._total = total != self._total, total
        if self._bar is not None:
            self._bar.total = total
            self._bar.set_postfix_str(f"{tally.failures:,} failed", refresh=False)
            self._bar.update(tally.total - self._bar.n)
        elif now - self._printed > _LINE_SECONDS:
            self._printed = now
            self.notify(progress_line(tally.total, total, tally.failures, self._rate()))
        if is_news or now - self._saved > _SAVE_SECONDS:
            self._save()

    def notify(self, notice: str) -> None:
        if self._bar is not None:
            self._bar.write(notice, file=sys.stderr)
        else:
            print(notice, file=sys.stderr, flush=True)

    def _rate(self) -> float:
        then, done = self._samples[0]
        return (self._logs.tally.total - done) / max(time.monotonic() - then, 1e-6)

    def _save(self) -> None:
        self._saved, tally = time.monotonic(), self._logs.tally
        self._samples.append((self._saved, tally.total))
        state = {"total": self._total, "rate": round(self._rate(), 3), "categories": tally.categories}
        self._logs.write_json(PROGRESS, state)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
        if error is None:
            self._save()
