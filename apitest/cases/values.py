"""The named values of a program while it runs."""

from collections.abc import Callable, Iterator
from typing import Any

from apitest.config.program import Ref

Path = tuple[int, ...]


class Values(dict[str, Any]):
    def at(self, ref: Ref) -> Any:
        value = self[ref.name]
        for index in ref.path:
            value = value[index]
        return value

    def put(self, ref: Ref, new: Any) -> None:
        self[ref.name] = map_items(lambda path, item: new if path == ref.path else item, self[ref.name])


def map_items(change: Callable[[Path, Any], Any], value: Any, path: Path = ()) -> Any:
    """A copy of a call's result, with `change` applied to all that is not a list or a tuple."""
    if not isinstance(value, list | tuple):
        return change(path, value)
    items = [map_items(change, item, (*path, index)) for index, item in enumerate(value)]
    return items if isinstance(value, list) else tuple(items)


def items_of(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from items_of(item, (*path, index))
    else:
        yield path, value


def output_name(path: Path) -> str:
    """As `flatten` names the item at `path`."""
    return "out" + "".join(f"[{index}]" for index in path)
