"""Choose the subcommand, and turn errors into messages and exit statuses."""

import argparse
import importlib
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from types import FrameType

from apitest.cli.output import note
from apitest.core.errors import UsageError

# Each module has `add_arguments(parser)` and `run(args) -> int`, and is imported only when it is chosen.
SUBCOMMANDS = {
    "triage": ("apitest.cli.triage", "group a run's failures by cause, and write a report"),
    "shrink": ("apitest.cli.shrink", "find the smallest config that fails the same way"),
    "repro": ("apitest.cli.repro", "write a standalone script that shows a failure"),
    "bug-report": ("apitest.cli.bug_report", "write one group of failures as a report for Paddle's tracker"),
    "diff": ("apitest.cli.diff", "list what newly fails, is fixed or is no longer checked in a later run"),
    "doctor": ("apitest.cli.doctor", "report versions and devices, and catch a planted fault in each mode"),
    "merge": ("apitest.cli.merge", "join the log directories of shards"),
    "status": ("apitest.cli.status", "show the progress of a running or finished sweep"),
    "trace": ("apitest.cli.trace", "record the Paddle calls of a script as config lines"),
    "fuzz": ("apitest.cli.fuzz", "make new calls and programs, and write them or run them"),
    "mutate": ("apitest.cli.mutate", "derive empty, huge, strided or retyped calls from config lines"),
    "slim": ("apitest.cli.slim", "keep few lines that cover each API's argument patterns, dtypes and ranks"),
    "coverage": ("apitest.cli.coverage", "show which APIs have a config, a reference and a gradient check"),
    "suites": ("apitest.cli.suites", "list the config sets and known failures that ship with apitest"),
}
_PROGRAM = "python -m apitest"


class _Stopped(KeyboardInterrupt):
    """A signal other than Ctrl-C that asks the program to end."""


def _stop(number: int, _: FrameType | None) -> None:
    raise _Stopped(number)


def _dispatch(argv: list[str]) -> int:
    if argv and argv[0] in SUBCOMMANDS:
        name = argv.pop(0)
        module, purpose = SUBCOMMANDS[name]
        parser = argparse.ArgumentParser(f"{_PROGRAM} {name}", description=purpose)
    else:
        module = "apitest.cli.run"
        listing = "".join(f"\n  {name:<12}{purpose}" for name, (_, purpose) in SUBCOMMANDS.items())
        parser = argparse.ArgumentParser(
            _PROGRAM,
            usage="%(prog)s --mode MODE [FILE ...] [options]\n       %(prog)s SUBCOMMAND ...",
            description="Check calls to deep-learning APIs, given one a line, and log a verdict for each.",
            epilog=f"subcommands:{listing}\n\n"
            "exit status: 0 when nothing failed, 1 when something did, 2 when the run could not be made "
            "or checked nothing",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
    command = importlib.import_module(module)
    command.add_arguments(parser)
    parse = getattr(command, "parse_arguments", argparse.ArgumentParser.parse_intermixed_args)
    return int(command.run(parse(parser, argv)))


def _open_closed_streams() -> None:
    """Otherwise the next file to be opened would get the stream's descriptor, and be printed into."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            stream = open(os.devnull, mode)  # noqa: SIM115, PTH123 - it takes the lowest free descriptor
            os.set_inheritable(stream.fileno(), True)
            setattr(sys, name, stream)


def _flush_or_drop_output() -> None:
    """If output that cannot be written is kept, Python complains as it exits and changes the status."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(argv: Sequence[str] | None = None) -> int:
    _open_closed_streams()
    previous = signal.signal(signal.SIGTERM, _stop)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return status
    except UsageError as error:
        _flush_or_drop_output()  # So that the message comes last.
        note(str(error))
        return 2
    except KeyboardInterrupt as stop:
        note("interrupted.")
        return 128 + (stop.args[0] if isinstance(stop, _Stopped) else signal.SIGINT)
    except BrokenPipeError:
        # The reader has gone, as `head` does.
        return 128 + signal.SIGPIPE
    except OSError as error:
        subject = f"{str(error.filename)[:200]}: " if error.filename else ""
        note(f"{subject}{error.strerror or error}")
        return 2
    except Exception:
        # Python's own status for this is 1, which here would mean that a case failed.
        traceback.print_exc()
        return 2
    finally:
        _flush_or_drop_output()
        signal.signal(signal.SIGTERM, previous)
