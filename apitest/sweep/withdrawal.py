"""Find the failures of an earlier run whose lines have since been corrected or removed."""

import os
from collections.abc import Iterable
from pathlib import Path

from apitest.config.files import read_lines
from apitest.core.records import Result
from apitest.core.verdict import FAILING
from apitest.sweep.manifest import Manifest
from apitest.sweep.plan import fingerprint

NOT_A_FILE = "-"
"""Stands for lines that cannot be read again: those of --config, of a pipe, or of the first release."""


def sources_of(manifest: Manifest) -> list[str]:
    """Where the lines of a log directory came from, over all of its runs."""
    return manifest.get("sources", [NOT_A_FILE])


class Withdrawal:
    def __init__(self, files: list[str], has_configs: bool, earlier: Manifest | None) -> None:
        self._given = {_source(file) for file in files} | ({NOT_A_FILE} if has_configs else set())
        self._earlier = set(sources_of(earlier)) if earlier else set()
        self._is_traceable = all(s != NOT_A_FILE and Path(s).is_file() for s in self._earlier)

    @property
    def sources(self) -> list[str]:
        return sorted(self._given | self._earlier)

    def candidates(self, results: Iterable[Result]) -> list[int]:
        """Where a line's source is unknown its failure stays, unless that is only about the line's text."""
        if not self._given:
            return []
        categories = FAILING if self._is_traceable else ("config_parse",)
        return [fingerprint(result.config) for result in results if result.category in categories]

    def gone(self, unread: set[int]) -> set[int]:
        """Of the candidates that this run's lines lack, those that the earlier runs' files lack too."""
        others = [s for s in self._earlier - self._given if s != NOT_A_FILE and Path(s).is_file()]
        lines = read_lines(others if unread else [])
        return unread.difference(fingerprint(line.config) for line in lines)


def _source(file: str) -> str:
    return os.path.realpath(file) if file != "-" and Path(file).is_file() else NOT_A_FILE
