"""Runs in a worker. Spoils `paddle.sin(x, name="planted")` in the way that one mode should notice."""

import itertools
import os
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import paddle

from apitest.specs.registry import SPECS

_factors = itertools.cycle((1.0, 1 + 2.0**-23))


def _wrong_if(condition: bool, x: Any) -> Any:
    return paddle.sin(x) * (1.001 if condition else 1.0)


def _slow(x: Any) -> Any:
    time.sleep(0.1)
    return paddle.sin(x)


_FAULTS: dict[str, Callable[[Any], Any]] = {
    "paddle_only": lambda x: os.abort(),
    **dict.fromkeys(
        ("static_vs_dygraph", "cinn_vs_dygraph", "inference"),
        lambda x: _wrong_if(not paddle.in_dynamic_mode(), x),
    ),
    "accuracy": lambda x: _wrong_if(True, x),
    "stability": lambda x: paddle.sin(x) * next(_factors),
    "layout": lambda x: _wrong_if(not x.is_contiguous(), x),
    "device_vs_cpu": lambda x: _wrong_if(not x.place.is_cpu_place(), x),
    "record": lambda x: _wrong_if(True, x),
    "replay": paddle.sin,
    "performance": _slow,
}


def plant(mode: str) -> None:
    def invoke(function: Callable[..., Any], x: Any, name: str | None = None) -> Any:
        return _FAULTS[mode](x) if name == "planted" else function(x)

    SPECS["paddle.sin"] = replace(SPECS["paddle.sin"], invoke=invoke)
