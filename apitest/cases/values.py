"""The named values of a program while it runs."""

from collections.abc import Callable, Iterator
from typing import Any

from apitest.config.program import Ref

Path = tuple[Any, ...]
"""Places in lists, and keys of dicts."""


class Values(dict[str, Any]):
    def at(self, ref: Ref) -> Any:
        value = self[ref.name]
        for index in ref.path:
            value = value[index]
        return value

    def put(self, ref: Ref, new: Any) -> None:
        self[ref.name] = map_items(lambda path, item: new if path == ref.path else item, self[ref.name])


def map_items(change: Callable[[Path, Any], Any], value: Any, path: Path = ()) -> Any:
    """A copy of a call's result, with `change` applied to all that is not a list, a tuple or a dict."""
    if type(value) is dict:
        return {key: map_items(change, item, (*path, key)) for key, item in value.items()}
    if not isinstance(value, list | tuple):
        return change(path, value)
    items = [map_items(change, item, (*path, index)) for index, item in enumerate(value)]
    return items if isinstance(value, list) else tuple(items)


def items_of(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, list | tuple) or type(value) is dict:
        for index, item in value.items() if type(value) is dict else enumerate(value):
            yield from items_of(item, (*path, index))
    else:
        yield path, value


def output_name(path: Path) -> str:
    """As `flatten` names the item at `path`."""
    return "out" + "".join(f"[{index!r}]" for index in path)
