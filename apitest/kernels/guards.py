"""Tensors between guard bands, to see a kernel write where it should not, or leave a gap."""

import mmap
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from apitest.core.strides import BLOCK, INT32_LIMIT, is_mostly_gaps, offsets, span

# Wider than a tile that overruns, and a multiple of every allocator's alignment.
_BAND_BYTES = 1 << 16
_aten = torch.ops.aten
_STRIDED = {_aten.empty_strided, _aten.new_empty_strided}
_UNINITIALISED = {_aten.empty, _aten.empty_like, _aten.empty_permuted, _aten.new_empty, *_STRIDED}
_INITIALISED = {
    getattr(_aten, name)
    for fill in ("zeros", "ones", "full")
    for name in (fill, f"{fill}_like", f"new_{fill}")
}


class Padding(NamedTuple):
    byte: int
    shift: int
    """Elements by which an input is moved off its alignment."""


# NaN in every float type, so that it spreads when it is read.
NAN_PADDING = Padding(0xFF, 0)
# Adding to a NaN can leave its bits as they were, so a second pattern is finite in every float type.
FINITE_PADDING = Padding(0x3C, 1)


class _Buffer:
    """Memory for a tensor, its gaps and a band on either side, all filled with `padding`."""

    def __init__(
        self,
        shape: Sequence[int],
        strides: Sequence[int],
        itemsize: int,
        device: torch.device,
        padding: Padding,
    ) -> None:
        size = 2 * _BAND_BYTES + (padding.shift + span(shape, strides)) * itemsize
        self.memory = torch.full((size,), padding.byte, dtype=torch.uint8, device=device)
        self.start = _BAND_BYTES // itemsize + padding.shift
        self._byte, self._itemsize = padding.byte, itemsize
        self._as_bytes = (
            (*shape, itemsize),
            (*(stride * itemsize for stride in strides), 1),
            self.start * itemsize,
        )

    def damaged(self) -> torch.Tensor:
        """The element that holds each changed byte of padding."""
        changed = self.memory != self._byte
        changed.as_strided(*self._as_bytes).fill_(False)
        return changed.nonzero().flatten() // self._itemsize


class _WideBuffer:
    """For a tensor that is mostly gaps. Only the blocks at and beside its elements are filled and watched.

    On a CPU the others take no memory. There it also reaches back to where an offset lands that has
    overflowed 32 bits, so that such a read or write meets padding, and shows in the same way on every run.
    """

    def __init__(
        self,
        shape: Sequence[int],
        strides: Sequence[int],
        itemsize: int,
        device: torch.device,
        padding: Padding,
    ) -> None:
        own = watched = offsets(shape, strides).ravel()
        self.start = BLOCK + padding.shift
        if device.type == "cpu":
            watched = np.concatenate([own, own.astype(np.int32)])
            self.start += INT32_LIMIT
        blocks = np.unique((self.start + watched) // BLOCK)
        blocks = np.unique([blocks - 1, blocks, blocks + 1])
        size = (int(blocks[-1]) + 1) * BLOCK * itemsize
        self.memory = (
            _untouched(size) if device.type == "cpu" else torch.empty(size, dtype=torch.uint8, device=device)
        )
        self._blocks, self._own = (torch.from_numpy(at).to(device) for at in (blocks, self.start + own))
        self._by_block, self._byte = self.memory.view(-1, BLOCK, itemsize), padding.byte
        self._by_block.index_fill_(0, self._blocks, padding.byte)

    def damaged(self) -> torch.Tensor:
        block, element, _ = (self._by_block[self._blocks] != self._byte).nonzero(as_tuple=True)
        changed = self._blocks[block] * BLOCK + element
        return changed[~torch.isin(changed, self._own)]


def _untouched(size: int) -> torch.Tensor:
    """Bytes that take memory only once they are used. Neither RLIMIT_DATA nor overcommit counts the rest."""
    with os.fdopen(os.memfd_create("apitest-tensor"), "r+b") as file:
        try:
            file.truncate(size)
            return torch.frombuffer(mmap.mmap(file.fileno(), size), dtype=torch.uint8)
        except (OSError, OverflowError) as error:
            raise MemoryError(f"{size:,} bytes of address space cannot be reserved: {error}") from error


class Guarded:
    """An offset view into a larger buffer, with `padding` around its elements."""

    def __init__(
        self,
        shape: Sequence[int],
        strides: Sequence[int],
        dtype: torch.dtype,
        device: torch.device,
        padding: Padding,
    ) -> None:
        kind = _WideBuffer if is_mostly_gaps(shape, strides) else _Buffer
        self._buffer = kind(shape, strides, dtype.itemsize, device, padding)
        # Not a view to autograd, so it can be a leaf or a custom op's result.
        self.tensor = torch.empty(0, dtype=dtype, device=device).set_(
            self._buffer.memory.untyped_storage(), self._buffer.start, tuple(shape), tuple(strides)
        )
        self._layout = self._current_layout()

    def _current_layout(self) -> tuple[Any, ...]:
        return self.tensor.data_ptr(), self.tensor.dtype, self.tensor.shape, self.tensor.stride()

    def keeps_layout(self) -> bool:
        return self._current_layout() == self._layout

    def write(self, values: torch.Tensor) -> None:
        # torch refuses to copy into an axis of stride 0.
        once = tuple(slice(None) if stride else slice(1) for stride in self.tensor.stride())
        self.tensor.detach()[once].copy_(values[once])

    def damage(self) -> str | None:
        """Where the bands, or the gaps between elements, have been written."""
        elements = (self._buffer.damaged() - self._buffer.start).unique()
        if not len(elements):
            return None
        return f"{len(elements):,} elements, at offsets {int(elements[0]):,} to {int(elements[-1]):,}"


class GuardedAllocations(TorchDispatchMode):
    """Puts every new tensor between guard bands, and poisons those that are left uninitialised."""

    def __init__(self, byte: int) -> None:
        super().__init__()
        self._padding = Padding(byte, 0)
        self.made: list[Guarded] = []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if is_custom(func) and (backend := _backend_of((args, kwargs))):
            # A mode is off while an op runs, and a custom op allocates its results then.
            with self:
                return func.redispatch(torch.DispatchKeySet(backend), *args, **kwargs)
        factory = getattr(func, "overloadpacket", None)
        if factory in _STRIDED and "out" not in kwargs and is_mostly_gaps(*args[-2:]):
            # torch would allocate the whole span, and fill it.
            like = func(*args, **{**kwargs, "device": "meta"})
            device = kwargs.get("device") or (args[0].device if torch.is_tensor(args[0]) else "cpu")
            self.made.append(
                Guarded(like.shape, like.stride(), like.dtype, torch.device(device), self._padding)
            )
            return self.made[-1].tensor
        result = func(*args, **kwargs)
        if (factory not in _UNINITIALISED and factory not in _INITIALISED) or "out" in kwargs:
            return result
        if not result.numel() or result.layout != torch.strided or result.is_meta or kwargs.get("pin_memory"):
            return result
        guarded = Guarded(result.shape, result.stride(), result.dtype, result.device, self._padding)
        if factory in _INITIALISED:
            guarded.write(result)
        self.made.append(guarded)
        return guarded.tensor


def is_custom(op: Any) -> bool:
    return isinstance(op, torch._ops.OpOverload) and op.namespace not in ("aten", "prim", "prims", "profiler")


def _backend_of(arguments: Any) -> Any:
    devices = {leaf.device.type for leaf in tree_leaves(arguments) if isinstance(leaf, torch.Tensor)}
    if "cuda" in devices:
        return torch.DispatchKey.CUDA
    return torch.DispatchKey.CPU if devices == {"cpu"} else None
