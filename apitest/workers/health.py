"""Tell a bad GPU from a bad case."""

from collections import Counter, defaultdict
from collections.abc import Callable

from apitest.config.names import api_of
from apitest.core.errors import UsageError
from apitest.core.records import Result
from apitest.core.verdict import FAILING
from apitest.workers.devices import Gpu
from apitest.workers.solo import Attempt, SoloCase

STRIKES = 3
PASSES_TO_CLEAR = 50
_MOST_KILLED_STARTS = 25


class Health:
    """A GPU gets a strike for each case that fails on it and not elsewhere. Enough passes clear them."""

    def __init__(self, gpus: list[Gpu], device: str, notify: Callable[[str], None]) -> None:
        """`device` is the kind of them all, such as gpu or npu."""
        self._live, self._kind = list(gpus), device.upper()
        self._notify = notify
        # Until one device has started, the fault may be the run's, and no other may be able to take the work.
        self._not_started: dict[Gpu, str] = {}
        self._retiring: list[Gpu] = []
        self._strikes: defaultdict[Gpu, list[str]] = defaultdict(list)
        self._passes: Counter[Gpu] = Counter()
        self._failed_starts: Counter[Gpu | None] = Counter()
        self._any_started = False
        # Wrong results that another GPU did not repeat, each as (the failure, the second opinion).
        # From a healthy GPU such a failure stands, since it may be a race; so it waits for that to be known.
        self._disputed: defaultdict[Gpu, list[tuple[Result, Result]]] = defaultdict(list)

    def newly_retired(self) -> list[Gpu]:
        retiring, self._retiring = self._retiring, []
        return retiring

    def _retire(self, gpu: Gpu, reason: str) -> list[Result]:
        self._live.remove(gpu)
        self._retiring.append(gpu)
        if self._any_started:
            self._announce(gpu, reason)
        else:
            self._not_started[gpu] = reason
        return [second_opinion for _, second_opinion in self._disputed.pop(gpu, [])]

    def _announce(self, gpu: Gpu, reason: str) -> None:
        self._notify(f"{self._kind} {gpu.index} is retired, and the others take its work: {reason}")

    def started(self, gpu: Gpu | None) -> None:
        self._any_started = True
        self._failed_starts[gpu] = 0
        for retired, reason in self._not_started.items():
            self._announce(retired, reason)
        self._not_started.clear()

    def failed_to_start(self, gpu: Gpu | None, cause: str | None) -> list[Result]:
        """`cause` is None for a worker that was killed from outside."""
        self._failed_starts[gpu] += 1
        patience = _MOST_KILLED_STARTS if cause is None else STRIKES if self._any_started else 1
        if self._failed_starts[gpu] < patience or (gpu and gpu not in self._live):
            return []
        cause = cause or "Workers keep being killed while they start."
        # When two GPUs give one cause and none has started, the fault is not theirs.
        if gpu is None or self._live == [gpu] or cause in self._not_started.values():
            for other, reason in self._not_started.items():
                if reason != cause:
                    self._notify(f"{self._kind} {other.index} could not start a worker: {reason}")
            raise UsageError(cause)
        return self._retire(gpu, cause)

    def passed(self, gpu: Gpu, count: int) -> list[Result]:
        self._passes[gpu] += count
        if self._passes[gpu] < PASSES_TO_CLEAR:
            return []
        self._strikes[gpu].clear()
        return [failure for failure, _ in self._disputed.pop(gpu, [])]

    def conclude(self, solo: SoloCase, last: Attempt) -> list[Result]:
        """The results that are settled by the last attempt at a case."""
        result = Result.of(solo.final_record(last))
        suspect = solo.avoid
        if suspect is None or suspect == last.gpu or suspect not in self._live or result.category in FAILING:
            return [result]
        failure, _, fatal, _ = next(attempt for attempt in solo.failures if attempt.gpu == suspect)
        if failure["category"] == "oom":  # It then ran alone, so the GPU is not all that changed.
            return [result]
        settled = [result]
        if not fatal and failure["category"] != "timeout":
            self._disputed[suspect].append((Result.of(failure), settled.pop()))
        # One API with an erratic bug must not cost a GPU that works in between.
        api, strikes = api_of(result.config), self._strikes[suspect]
        if api not in strikes or not self._passes[suspect]:
            strikes.append(api)
        self._passes[suspect] = 0
        if len(strikes) >= STRIKES and len(self._live) > 1:
            settled += self._retire(suspect, f"{STRIKES} cases failed on it and not on another {self._kind}.")
        return settled

    def release_all(self) -> list[Result]:
        disputed, self._disputed = self._disputed, defaultdict(list)
        return [failure for cases in disputed.values() for failure, _ in cases]
