"""What the losses share."""

from apitest.inputs.draw import Slot
from apitest.specs.toolkit import Tensor


def size_along(slot: Slot, axis: int) -> int:
    """1 if there is no such axis: a domain must draw something for an invalid call."""
    return slot.shape[axis] if -slot.ndim <= axis < slot.ndim else 1


def reduced(losses: Tensor, reduction: str) -> Tensor:
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(f"no reduction is called {reduction!r}")
    return losses if reduction == "none" else losses.mean() if reduction == "mean" else losses.sum()


def check_same_shape(*tensors: Tensor) -> None:
    if len({tensor.shape for tensor in tensors}) > 1:
        raise ValueError("the tensors must have one shape")
