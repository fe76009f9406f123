"""What the losses share."""

from apitest.specs.toolkit import Tensor


def reduced(losses: Tensor, reduction: str) -> Tensor:
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(f"no reduction is called {reduction!r}")
    if reduction == "none":
        return losses
    return losses.mean() if reduction == "mean" else losses.sum()


def check_same_shape(*tensors: Tensor) -> None:
    if len({tensor.shape for tensor in tensors}) > 1:
        raise ValueError("the tensors must have one shape")
