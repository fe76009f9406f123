"""Scripts for random calls. Those of a distribution hold many of Paddle's draws to as many of numpy's."""

import numpy as np

from apitest.core.errors import UsageError
from apitest.core.tensors import HostTensor
from apitest.triage.repro.properties import JudgedInNumpy
from apitest.triage.repro.samplers import sampler_of
from apitest.triage.repro.script import REPEATS, Script
from apitest.triage.repro.source import Block, indented

_VALUES_WANTED, _FEWEST_DRAWS, _MOST_DRAWS, _MOST_ELEMENTS = 2_000_000, 100, 4000, 100_000
_ASSERT_ALIKE = '''def assert_drawn_alike(actual, expected):
    """The first axis counts the draws. Chance alone all but never parts two shares by 7 standard errors."""
    actual, expected = actual.astype("float64"), expected.astype("float64")
    for level in (0.5, 0.25, 0.75, 0.1, 0.9, 0.01, 0.99):
        bounds = np.quantile(expected, level, axis=0, method="lower")
        in_paddle, in_numpy = shares(actual <= bounds), shares(expected <= bounds)
        for what in in_paddle:
            got, wanted = in_paddle[what], in_numpy[what]
            standard_error = np.sqrt((got.var() + wanted.var()) / len(got))
            assert abs(got.mean() - wanted.mean()) <= 7 * standard_error + 1e-9, (
                f"{what} numpy's {level:.0%} quantile: "
                f"{got.mean():.1%} in Paddle, {wanted.mean():.1%} in numpy"
            )'''
_SHARES = '''def shares(is_low):
    """Figures of each draw, by name, given which of its values are at or below a bound."""
    found = {"values at or below": is_low}
    for axis, size in enumerate(is_low.shape[1:]):
        if size > 1:
            found[f"neighbours along axis {axis} on the same side of"] = ~np.diff(is_low, axis=axis + 1)
    for index in range(min(is_low.shape[-1], 32) if is_low.ndim > 1 else 0):
        found[f"values [..., {index}] at or below"] = is_low[..., index]
    return {what: flags.reshape(len(flags), -1).mean(1) for what, flags in found.items()}'''


class Seeded(Script):
    """A random call that `paddle.seed` does not repeat."""

    def body(self) -> list[Block]:
        run = [*self.one_run(), f"return [t.numpy() for t in {self.framework.flattened('out')}]"]
        check = "np.testing.assert_equal(run(call), first)"
        return [
            self.call_definition(),
            [f"def run({self.run_parameters}):", *indented(run)],
            ["first = run(call)", f"for repeat in range({REPEATS}):", *indented([check])],
        ]


class _ManyDraws(JudgedInNumpy):
    def result(self) -> tuple[str, HostTensor]:
        """The path and the values of the call's first tensor."""
        outputs = self.evidence.outcome.outputs if self.evidence.outcome else None
        for path, output in (outputs or {}).items():
            if type(output) is HostTensor:
                return path, output
        raise UsageError("The call gave no tensor when it was run again, so no script can show its draws.")

    def drawing(self, seen: str = "{}") -> Block:
        if self.case.step.has_own_seed:
            raise UsageError("The call names its own seed. Take that out to get a script of many draws.")
        path, like = self.result()
        call = self.printer.lone_call(self.writable, by_argument=True)
        if target := self.case.step.target:
            # Each draw starts from the same input.
            call[0] = f"out = {self.variables.of_input(target)}.clone()"
        values = seen.replace("{}", self.framework.to_numpy(self.variable(path), like))
        return ["def draw():", *indented([*call, f"return {values}"])]


class NeverVaried(_ManyDraws):
    def body(self) -> list[Block]:
        check = [
            "results = set()",
            f"for seed in range(1, {10 * REPEATS + 1}):",
            *indented(["paddle.seed(seed)", "results.add(draw().tobytes())"]),
            'assert len(results) > 1, "every seed gives the same result"',
        ]
        return [self.inputs(), self.drawing(), check]


class AgainstNumpy(_ManyDraws):
    def body(self) -> list[Block]:
        sampler, size = sampler_of(self.case.step.api.name), self.result()[1].values.size
        assert sampler
        if not 0 < size <= _MOST_ELEMENTS:
            raise UsageError(f"A script takes many draws of 1 to {_MOST_ELEMENTS:,} values. Shrink the line.")
        count = int(np.clip(_VALUES_WANTED // size, _FEWEST_DRAWS, _MOST_DRAWS))
        ending = [
            f"actual = np.array([draw() for _ in range({count})])",
            "rng, shape = np.random.default_rng(0), actual.shape[1:]",
            f"expected = np.array([{self.filled_in(sampler.draw)} for _ in actual], actual.dtype)",
        ]
        if sampler.from_least:
            ending.append("# The docs leave open whether the count starts from 0 or from 1.")
            ending.append("actual, expected = actual - actual.min(), expected - expected.min()")
        return [
            self.inputs(),
            self.drawing(self.filled_in(sampler.seen)),
            [sampler.helper] if sampler.helper else [],
            [_SHARES],
            [_ASSERT_ALIKE],
            [*ending, "assert_drawn_alike(actual, expected)"],
        ]
