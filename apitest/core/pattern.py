"""A way of using backward other than asking every output for every gradient."""

from typing import Literal, NamedTuple

Kind = Literal["input", "frozen", "output", "twice", "no-gradient"]
_WORDS = {
    "input": "when only {} wants a gradient",
    "frozen": "when all inputs but {} want a gradient",
    "output": "when only {} is used",
    "twice": "in a second backward pass through a kept graph",
    "no-gradient": "when no input wants a gradient",
}


class Pattern(NamedTuple):
    kind: Kind
    name: str = ""
    """Of the input, or the path of the output."""

    def wants(self, input_name: str) -> bool:
        if self.kind == "input":
            return input_name == self.name
        if self.kind == "frozen":
            return input_name != self.name
        return self.kind != "no-gradient"

    def uses(self, path: str) -> bool:
        return self.kind != "output" or path == self.name

    @property
    def changes_forward(self) -> bool:
        """A compiler then builds another program."""
        return self.kind not in ("output", "twice")

    @property
    def words(self) -> str:
        return _WORDS[self.kind].format(self.name)

    def encoded(self) -> str:
        return f"{self.kind} {self.name}".rstrip()

    @classmethod
    def decoded(cls, text: str) -> "Pattern | None":
        kind, _, name = text.partition(" ")
        return cls(kind, name) if kind in _WORDS else None  # type: ignore[arg-type]


TWICE = Pattern("twice")
