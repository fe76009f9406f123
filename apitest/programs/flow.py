"""Which calls of a program use which values."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import takewhile

from apitest.config.call import Call
from apitest.config.program import refs_in


class Flow:
    def __init__(self, calls: dict[str, Call]) -> None:
        self.position = {name: number for number, name in enumerate(calls)}
        self.uses = {name: {ref.name for ref in refs_in(call)} for name, call in calls.items()}
        self._users: dict[str, list[str]] = defaultdict(list)
        for name, used in self.uses.items():
            for value in used:
                self._users[value].append(name)

    def upstream(self, names: Iterable[str]) -> set[str]:
        """These values, and all that they depend on."""
        return _reached(names, lambda name: self.uses.get(name, ()))

    def downstream(self, inputs: set[str], before: str) -> list[str]:
        """The calls that depend on some inputs, in order, up to a call."""

        def earlier_users(name: str) -> Iterable[str]:
            return takewhile(lambda user: self.position[user] < self.position[before], self._users[name])

        return sorted(_reached(inputs, earlier_users) - inputs, key=self.position.__getitem__)


def _reached(names: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    seen, pending = set(), list(names)
    while pending:
        if (name := pending.pop()) not in seen:
            seen.add(name)
            pending += neighbours(name)
    return seen
