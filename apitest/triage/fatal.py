"""Learn about a case that may kill its process or hang, by running it in a child process."""

import faulthandler
import multiprocessing
import pickle
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, TypeVar

import psutil

from apitest.core.crashing import crash_without_a_report, drop_output
from apitest.core.errors import UsageError
from apitest.core.records import Record
from apitest.settings import Settings

if TYPE_CHECKING:
    from apitest.cases.case import Case

T = TypeVar("T")
_SPARE_SECONDS = 5
_PATIENCE = 120
"""In seconds, for loading the frameworks on a busy machine."""


def can_fork() -> bool:
    """Not once a framework may have threads, which a fork lacks. The commands load none before this."""
    return {"paddle", "torch"}.isdisjoint(sys.modules) or psutil.Process().num_threads() == 1


def if_survived(record: Record, settings: Settings, rerun: Callable[[], T]) -> T | None:
    """None if it died or hung. A fault of memory that a worker survived by luck may kill the next process."""
    # Imported late: triage alone needs no mode.
    from apitest.modes import MODES
    from apitest.modes.isolated import in_a_fork

    if "paddle" not in MODES[settings.mode].frameworks or not can_fork():
        return rerun()

    def attempt() -> T | Exception:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(_PATIENCE + round(4 * record["seconds"]))
        try:
            return rerun()
        except UsageError as error:
            return error
        except Exception:
            return RuntimeError(traceback.format_exc())

    answer = in_a_fork(attempt)
    if isinstance(answer, Exception):
        raise answer
    return answer


def last_notes(record: Record, settings: Settings, take_notes: Callable[["Case"], T]) -> T:
    """A child fits the inputs, and takes notes before each call. The last are of the call that killed it.

    `take_notes` is given the calls so far, or at last the whole case. It is pickled, as is its result.
    """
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
