"""For results of which several are right, since rounding decides between them."""

from collections.abc import Sequence
from typing import Any

from apitest.core.rounding import rounding
from apitest.specs.helpers.reducing import same
from apitest.specs.toolkit import Tensor, torch


def rounding_in(dtype: Any) -> float:
    """The comparator's own bound on a relative difference."""
    return rounding(torch.finfo(dtype).eps)


def closest(candidates: Sequence[Tensor], theirs: Tensor) -> int:
    """Which candidate is the nearest to Paddle's result at the most elements."""
    stacked, theirs = torch.stack([c.detach().double() for c in candidates]), theirs.double()
    distances = (stacked - theirs).abs().nan_to_num(torch.inf).where(~same(stacked, theirs), 0)
    return int((distances == distances.amin(0)).reshape(len(stacked), -1).sum(1).argmax())
