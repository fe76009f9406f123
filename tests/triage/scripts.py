"""Plant a fault in Paddle, and write and run its script."""

import ctypes
import runpy
from contextlib import contextmanager
from functools import wraps

import paddle
import pytest

from apitest.settings import Settings
from apitest.triage.repro import write_reproducer
from tests.support import check

_M_PERTURB = -6


@contextmanager
def planted(name, faulty, owner=paddle):
    real = getattr(owner, name)
    replacement = wraps(real)(lambda *args, **kwargs: faulty(real, *args, **kwargs))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, paddle.jit.not_to_static(replacement))
        yield


def run(script):
    try:
        return runpy.run_path(str(script))
    finally:
        ctypes.CDLL(None).mallopt(_M_PERTURB, 0)


def script_for(config, directory, mode="accuracy", thorough=False, **settings):
    record, script = check(config, mode, **settings).to_record(), directory / "repro.py"
    write_reproducer(record, Settings(mode, **settings), script, {}, thorough)
    return script


def fails_only_under(fault, config, directory, complaint=None, **options):
    """`fault` is a context. Returns the script's text."""
    with fault:
        script = script_for(config, directory, **options)
        with pytest.raises(AssertionError, match=complaint):
            run(script)
    run(script)
    return script.read_text()
