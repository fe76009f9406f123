"""The shapes of a case's inputs, where they are not those that its line gives."""

import json

Shapes = tuple[tuple[int, ...], ...]
"""One for each input. In a declaration to a compiler, -1 is a size that it does not know."""


def encoded(shapes: Shapes) -> str:
    return json.dumps(shapes, separators=(",", ":"))


def decoded(text: str) -> Shapes | None:
    """None for no text, or for text that was cut short."""
    try:
        return tuple(map(tuple, json.loads(text)))
    except ValueError:
        return None


def words(shapes: Shapes) -> str:
    return "with the inputs resized to " + ", ".join(str(list(shape)) for shape in shapes)


def fits(shape: tuple[int, ...], declared: tuple[int, ...]) -> bool:
    """In `declared`, -1 stands for any size."""
    return len(shape) == len(declared) and all(known in (-1, size) for size, known in zip(shape, declared))
