"""What an optimizer does to the gradients before it uses them: clipping, and then regularization."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from apitest.specs.toolkit import NoReference, Tensor, api, torch


class Clip(ABC):
    @abstractmethod
    def _clipped(self, gradients: list[Tensor]) -> list[Tensor]: ...


@api("nn.ClipGradByValue")
@dataclass(eq=False)
class ClipGradByValue(Clip):
    max: float
    min: float | None

    def _clipped(self, gradients: list[Tensor]) -> list[Tensor]:
        if self.min is None and self.max <= 0:
            raise ValueError("without min, max must be greater than 0")
        low = -self.max if self.min is None else self.min
        if low > self.max:
            raise RuntimeError("no number lies in [min, max]")
        return [gradient.clamp(low, self.max) for gradient in gradients]


def _within_norm(gradients: list[Tensor], limit: float) -> list[Tensor]:
    if limit <= 0:
        raise RuntimeError("the largest norm is not positive")
    norm = torch.stack([gradient.norm().double() for gradient in gradients]).norm()
    return [gradient * (limit / norm.clamp(min=limit)).to(gradient.dtype) for gradient in gradients]


@api("nn.ClipGradByNorm")
@dataclass(eq=False)
class ClipGradByNorm(Clip):
    clip_norm: float

    def _clipped(self, gradients: list[Tensor]) -> list[Tensor]:
        return [_within_norm([gradient], self.clip_norm)[0] for gradient in gradients]


@api("nn.ClipGradByGlobalNorm")
@dataclass(eq=False)
class ClipGradByGlobalNorm(Clip):
    clip_norm: float
    group_name: str
    auto_skip_clip: bool = False
    """It skips only a product with 1."""

    def _clipped(self, gradients: list[Tensor]) -> list[Tensor]:
        if self.auto_skip_clip and any(gradient.isnan().any() for gradient in gradients):
            raise NoReference("the docstring does not say whether clipping is skipped for a norm that is NaN")
        return _within_norm(gradients, self.clip_norm)


def clipped(gradients: list[Tensor], clips: list[Any]) -> list[Tensor]:
    """`clips` has each parameter's clip, or None. A clip sees all its gradients at once, across groups."""
    result = list(gradients)
    for clip in dict.fromkeys(clip for clip in clips if clip is not None):
        if not isinstance(clip, Clip):
            raise TypeError("grad_clip must be one of the ClipGrad classes")
        places = [place for place, theirs in enumerate(clips) if theirs is clip]
        for place, gradient in zip(places, clip._clipped([gradients[place] for place in places])):
            result[place] = gradient
    return result


@api("regularizer.L1Decay")
@dataclass
class L1Decay:
    coeff: float


@api("regularizer.L2Decay")
@dataclass
class L2Decay:
    coeff: float


def regularized(gradient: Tensor, weight: Tensor, weight_decay: Any) -> Tensor:
    """With the gradient of the penalty added. A number stands for `L2Decay`."""
    if weight_decay is None:
        return gradient
    if isinstance(weight_decay, L1Decay):
        return gradient + weight_decay.coeff * torch.where(weight.isnan(), weight, weight.sign())
    return gradient + _coefficient(weight_decay) * weight


def penalty(weight: Tensor, weight_decay: Any) -> Tensor:
    if isinstance(weight_decay, L1Decay):
        return weight_decay.coeff * weight.abs().sum()
    return _coefficient(weight_decay or 0.0) * weight.square().sum() / 2


def _coefficient(weight_decay: Any) -> Any:
    return weight_decay.coeff if isinstance(weight_decay, L2Decay) else weight_decay
