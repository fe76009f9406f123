"""Have a reference take a batch norm's statistics as running sums in float32, as a decomposed one does."""

from typing import Any

import numpy as np
import torch

from apitest.runners.inner_steps import EagerDispatchMode

_LONGEST_RUN = 4096
"""A longer sum must be split. If it is not, what it loses is a fault."""


class RunningSums(EagerDispatchMode):
    def __init__(self, order: str) -> None:
        """`order` is numpy's: with "C" the last axis runs fastest, and with "F" the first, as in Eigen."""
        super().__init__()
        self._order = order

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if func is not torch.ops.aten.native_batch_norm.default:
            return result
        x, weight, bias, _, _, from_batch, _, epsilon = args
        if not from_batch or x.dtype != torch.float32:
            return result
        mean = _channel_means(x, self._order)
        variance = _channel_means((x - mean.reshape(-1, *[1] * (x.ndim - 2))) ** 2, self._order)
        out = func(x, weight, bias, mean, variance, False, 0.0, epsilon)[0]
        return out, mean, (variance + epsilon).rsqrt()


def _channel_means(x: torch.Tensor, order: Any) -> torch.Tensor:
    rows = x.transpose(0, 1).numpy(force=True).reshape(x.shape[1], -1, order=order)
    runs = np.split(rows, range(_LONGEST_RUN, rows.shape[1], _LONGEST_RUN), axis=1)
    total = np.sum([run.cumsum(axis=1)[:, -1] for run in runs], axis=0, dtype=np.float64)
    return torch.from_numpy((total / rows.shape[1]).astype(np.float32))
