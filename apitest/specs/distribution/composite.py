"""Distributions that are made of another."""

from collections.abc import Sequence

from apitest.specs.distribution.base import Distribution, Reparameterised, sum_last
from apitest.specs.distribution.domains import of_the_base, transformed
from apitest.specs.distribution.transforms import ChainTransform, Transform
from apitest.specs.toolkit import NoReference, Tensor, api, torch


@api("distribution.Independent", value=of_the_base)
class Independent(Distribution):
    def __init__(self, base: Distribution, reinterpreted_batch_rank: int) -> None:
        self._base, self._rank, self._dtype = base, reinterpreted_batch_rank, base._dtype
        if not 0 < self._rank <= len(base._batch):
            raise RuntimeError("the base has no such number of batch axes")
        self._batch, self._event = base._batch[: -self._rank], (*base._batch[-self._rank :], *base._event)

    def mean(self) -> Tensor:
        return self._base.mean()

    def variance(self) -> Tensor:
        return self._base.variance()

    def entropy(self) -> Tensor:
        return sum_last(self._base.entropy(), self._rank)

    def log_prob(self, value: Tensor) -> Tensor:
        return sum_last(self._base.log_prob(value), self._rank)

    def _require_drawn(self, low: Tensor, high: Tensor) -> None:
        self._base._require_drawn(low, high)

    def _normalised(self, sample: Tensor) -> Tensor:
        return self._base._normalised(sample)


@api("distribution.TransformedDistribution", value=transformed)
class TransformedDistribution(Reparameterised):
    def __init__(self, base: Distribution, transforms: Sequence[Transform]) -> None:
        self._base, self._chain, self._dtype = base, ChainTransform(transforms), base._dtype
        shape = self._chain.forward_shape((*base._batch, *base._event))
        self._rank_in = max(len(base._event), self._chain._rank_in)
        batch_rank = len(shape) - (self._rank_in + self._chain._rank_out - self._chain._rank_in)
        self._batch, self._event = shape[:batch_rank], shape[batch_rank:]

    def log_prob(self, value: Tensor) -> Tensor:
        x = self._injective().inverse(value)
        of_x = sum_last(self._base.log_prob(x), self._rank_in - len(self._base._event))
        return of_x - self._chain._log_det_over(x, self._rank_in)

    def _injective(self) -> Transform:
        if not self._chain._is_injective:
            raise NoReference("a transform is not one-to-one, so a value cannot be traced back to the base")
        return self._chain

    def _require_drawn(self, low: Tensor, high: Tensor) -> None:
        ends = [self._injective()._nearest_inverse(end) for end in (low, high)]
        self._base._require_drawn(torch.fmin(*ends), torch.fmax(*ends))

    def _path(self, sample: Tensor) -> Tensor:
        x = self._injective()._nearest_inverse(sample).detach()
        # A draw that has rounded to the end of its range no longer moves.
        moving = self._chain.forward(self._base._path(x.nan_to_num(1, 1, 1)))
        return torch.where(x.isfinite(), moving, 0) if x.shape == moving.shape else moving
