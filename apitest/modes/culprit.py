"""Name the part of Paddle's predictor without which a failure goes away."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial

from apitest.runners.predictor import DEFAULT, Tuning

ONEDNN = "oneDNN kernel"
SAVING = "jit.save"
UNOPTIMISED = "unoptimised predictor"
_REPEATS = 3
_EXPLANATIONS = {
    ONEDNN: "no pass is the cause, and it is right without oneDNN's kernels",
    SAVING: "the model could not be saved",
    UNOPTIMISED: "it also fails with no optimising pass and no oneDNN: suspect the saved program",
}


def find_culprit(
    passes: Sequence[str],
    fails: Callable[[Tuning], bool],
    needs_passes: bool = False,
    fails_anew: Callable[[Tuning], bool] | None = None,
) -> str:
    """The default predictor is known to fail. Passes that must all go are joined by ` + `.

    With `needs_passes`, a predictor without them fails in another way, which would mislead the bisection.
    Where `fails` remembers its answers, `fails_anew` tries again.
    """

    def fails_without(*names: str) -> bool:
        return fails(Tuning(frozenset(names)))

    if needs_passes and (cure := next((name for name in passes if not fails_without(name)), None)):
        return cure
    if fails_without(*passes):
        return UNOPTIMISED if fails(Tuning(frozenset(passes), onednn=False)) else ONEDNN
    guilty: list[str] = []

    def fails_with_the_first(rest: list[str], count: int) -> bool:
        return fails_without(*guilty, *rest[count:])

    while not guilty or fails_without(*guilty):
        # The fewest passes, from the first on, with which it fails. The last of them does the harm.
        rest = [name for name in passes if name not in guilty]
        last = bisect_left(range(1, len(rest)), True, key=partial(fails_with_the_first, rest))
        guilty.append(rest[last])
    for name in tuple(guilty):
        # One trial that fails by chance is enough to add a pass that does no harm.
        others = [other for other in guilty if other != name]
        if others and not all((fails_anew or fails)(Tuning(frozenset(others))) for _ in range(_REPEATS)):
            guilty = others
    return " + ".join(guilty)


def holds_again(culprit: str, passes: Sequence[str], fails: Callable[[Tuning], bool]) -> bool:
    """Where a failure comes and goes, as one from freed memory does, the search ends at any pass."""
    if culprit == UNOPTIMISED:
        return True
    cure = (
        Tuning(frozenset(passes), onednn=False)
        if culprit == ONEDNN
        else Tuning(frozenset(culprit.split(" + ")))
    )
    return all(fails(DEFAULT) and not fails(cure) for _ in range(_REPEATS))


def explanation_of(culprit: str) -> str:
    return _EXPLANATIONS.get(culprit, f"it is right without {culprit}")
