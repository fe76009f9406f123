"""Prepare a child process that is expected to crash. Imports no framework."""

import faulthandler
import os
import resource
import sys


def drop_output() -> None:
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for descriptor in (1, 2):
        os.dup2(nowhere, descriptor)


def crash_without_a_report() -> None:
    """Call this once Paddle is imported. Reporting a crash is slow, and can deadlock on a corrupted heap."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.disable()
    if paddle := sys.modules.get("paddle"):
        paddle.disable_signal_handler()
