"""Learn about a program that kills its process or hangs, perhaps while its inputs are being fitted.

A child process fits them, and takes notes before each call. The last notes are of the call that killed it.
"""

import faulthandler
import multiprocessing
import pickle
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, TypeVar

from apitest.core.crashing import crash_without_a_report, drop_output
from apitest.core.errors import UsageError
from apitest.core.records import Record
from apitest.settings import Settings

if TYPE_CHECKING:
    from apitest.cases.case import Case

T = TypeVar("T")
_SPARE_SECONDS = 5


def last_notes(record: Record, settings: Settings, take_notes: Callable[["Case"], T]) -> T:
    """`take_notes` is given the calls so far, or at last the whole case. It is pickled, as is its result."""
    with TemporaryDirectory() as directory:
        path = Path(directory, "notes")
        child = multiprocessing.get_context("spawn").Process(
            target=_fit, args=(record, settings, take_notes, path), daemon=True
        )
        child.start()
        child.join()
        if not path.exists():
            raise UsageError("The program's inputs could not be drawn again: it died before its first call.")
        return pickle.loads(path.read_bytes())


def _fit(record: Record, settings: Settings, take_notes: Callable[["Case"], object], path: Path) -> None:
    drop_output()
    # Imported late: the parent needs no framework.
    from apitest.modes.checker import Checker
    from apitest.programs.watching import prepare_watched

    def watch(case: "Case") -> None:
        faulthandler.cancel_dump_traceback_later()
        draft = path.with_suffix(".draft")
        draft.write_bytes(pickle.dumps(take_notes(case)))
        draft.replace(path)
        faulthandler.dump_traceback_later(record["seconds"] + _SPARE_SECONDS, exit=True)

    catalog = Checker(settings).catalog
    crash_without_a_report()
    watch(prepare_watched(record["config"], catalog, settings, watch))
