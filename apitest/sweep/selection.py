"""--include and --exclude: which lines they let in, and which of their patterns name nothing."""

from collections.abc import Iterable, Iterator

from apitest.config.allowed import listed_apis
from apitest.config.files import Line
from apitest.config.names import apis_of
from apitest.config.patterns import filter_takes
from apitest.config.spelling import did_you_mean, nearest_apis


class Selection:
    def __init__(self, include: tuple[str, ...], exclude: tuple[str, ...]) -> None:
        self._include, self._exclude = include, exclude
        self._selected: dict[tuple[str, ...], bool] = {}
        self._apis: set[str] = set()

    def is_selected(self, config: str) -> bool:
        """A program is included for any one of its calls, and excluded for any one."""
        apis = apis_of(config)
        if apis not in self._selected:
            included = not self._include or any(filter_takes(self._include, api) for api in apis)
            self._selected[apis] = included and not any(filter_takes(self._exclude, api) for api in apis)
        return self._selected[apis]

    def watching(self, lines: Iterable[Line]) -> Iterator[Line]:
        """Notes the APIs of all lines, also those of other shards."""
        for line in lines:
            self._apis.update(apis_of(line.config))
            yield line

    def complaints(self, logged_apis: Iterable[str]) -> tuple[list[str], list[str]]:
        """Errors and notes, once all lines have been read. A real API may be absent from these files."""
        apis = self._apis.union(logged_apis)
        errors, notes = list[str](), list[str]()
        unmatched = [pattern for pattern in self._include if not _matches_any(pattern, apis)]
        for pattern in unmatched:
            is_real = _matches_any(pattern, listed_apis())
            is_error = not is_real or len(unmatched) == len(self._include)
            hint = _hint(pattern, apis) or ("" if is_real else _hint(pattern, listed_apis()))
            (errors if is_error else notes).append(f"--include {pattern} matches no line.{hint}")
        for pattern in self._exclude:
            if not (_matches_any(pattern, apis) or _matches_any(pattern, listed_apis())):
                notes.append(f"--exclude {pattern} matches no API.{_hint(pattern, apis)}")
        return errors, notes


def _matches_any(pattern: str, apis: Iterable[str]) -> bool:
    return any(filter_takes([pattern], api) for api in apis)


def _hint(pattern: str, apis: Iterable[str]) -> str:
    if pattern.endswith(".*"):
        pattern, apis = pattern.removesuffix(".*"), {api.rpartition(".")[0] for api in apis}
        return did_you_mean([f"{namespace}.*" for namespace in nearest_apis(pattern, apis)])
    return did_you_mean(nearest_apis(pattern.strip("*"), set(apis)))
