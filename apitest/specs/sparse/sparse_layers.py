"""sparse.nn.functional. Only stored elements take part: a gap is not a zero to softmax, pooling or a bias."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers.sparse_patterns import (
    csr,
    either,
    facing_gaps,
    only,
    pattern,
    sites,
    sparse,
    stored,
)
from apitest.specs.helpers.spatial import check_rank, explicit_pads, padded, per_axis, spans
from apitest.specs.helpers.windows import Sliding
from apitest.specs.toolkit import F, Tensor, api, torch

_images = sparse(lambda draw: "coo_channels")


@api("sparse.nn.functional.relu", x=sparse(), exact=True)
def relu(x: Tensor) -> Tensor:
    return stored(x).relu()


@api("sparse.nn.functional.relu6", x=sparse(), exact=True)
def relu6(x: Tensor) -> Tensor:
    return F.relu6(stored(x))


@api("sparse.nn.functional.leaky_relu", x=sparse())
def leaky_relu(x: Tensor, negative_slope: float) -> Tensor:
    return F.leaky_relu(stored(x), negative_slope)


def _softmax_over(where: Tensor, x: Tensor, axis: int) -> Tensor:
    # An empty row is left as it is, since its softmax would be NaN.
    return only(where, x.masked_fill(~where & where.any(axis, keepdim=True), -math.inf).softmax(axis))


@api("sparse.nn.functional.softmax", x=sparse(either(lambda a: a.axis == -1)))
def softmax(x: Tensor, axis: int) -> Tensor:
    return _softmax_over(pattern(x), stored(x), axis)


def _attended(draw: Draw) -> np.ndarray:
    """Equally many in every row, as every batch must have; the first key is always among them."""
    ranks = np.atleast_1d(draw.rng.random(draw.shape))
    ranks[..., 0] = -1
    return ranks.argsort().argsort() <= ranks.shape[-1] // 2


_kept_keys = Domain(_attended, smooth=False)


@api(
    "sparse.nn.functional.attention",
    sparse_mask=_kept_keys.but(sparse=csr),
    key_padding_mask=_kept_keys,
    attn_mask=_kept_keys,
)
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    sparse_mask: Tensor,
    key_padding_mask: Tensor,
    attn_mask: Tensor,
) -> Tensor:
    scores = query @ key.mT / math.sqrt(query.shape[-1])
    allowed = pattern(sparse_mask).reshape(scores.shape)
    if key_padding_mask is not None:
        allowed = allowed & (key_padding_mask != 0)[:, None, None]
    if attn_mask is not None:
        allowed = allowed & (attn_mask != 0)
    return _softmax_over(allowed, scores, -1) @ value


def _check_image(x: Tensor, rank: int, data_format: str) -> None:
    check_rank(x, rank)
    if data_format != ("NHWC" if rank == 2 else "NDHWC"):
        raise ValueError("the channels of a sparse image come last")


def _convolution(rank: int, submanifold: bool) -> Callable[..., Tensor]:
    def convolve(
        x: Tensor,
        weight: Tensor,
        bias: Tensor,
        stride: Any,
        padding: Any,
        dilation: Any,
        groups: int,
        data_format: str,
        key: str | None = None,
    ) -> Tensor:
        _check_image(x, rank, data_format)
        if groups != 1:
            raise ValueError("groups must be 1")
        kernel, stride, dilation = weight.shape[:rank], per_axis(stride, rank), per_axis(dilation, rank)
        pads = explicit_pads(padding, x.shape[1:-1], spans(kernel, dilation), stride, data_format)
        if submanifold:
            # The result has the input's sites, and the kernel is centred on each.
            stride = [1] * rank
            pads = [(size // 2 * step, (size - 1) // 2 * step) for size, step in zip(kernel, dilation)]

        def slide(image: Tensor, filters: Tensor, bias: Tensor = None) -> Tensor:
            image, filters = padded(image.movedim(-1, 1), pads), filters.movedim((-1, -2), (0, 1))
            return getattr(F, f"conv{rank}d")(image, filters, bias, stride, 0, dilation).movedim(1, -1)

        present = sites(x)
        reached = present if submanifold else slide(present.float(), torch.ones(*kernel, 1, 1)) > 0.5
        return only(reached, slide(only(present, x), weight, bias))

    return convolve


for _rank in (2, 3):
    api(f"sparse.nn.functional.conv{_rank}d", x=_images, weight=facing_gaps)(
        _convolution(_rank, submanifold=False)
    )
    for _suffix in ("", "_igemm"):
        api(f"sparse.nn.functional.subm_conv{_rank}d{_suffix}", x=_images, weight=facing_gaps)(
            _convolution(_rank, submanifold=True)
        )


@api("sparse.nn.functional.max_pool3d", x=_images, exact=True)
def max_pool3d(
    x: Tensor, kernel_size: Any, stride: Any, padding: Any, ceil_mode: bool, data_format: str
) -> Tensor:
    _check_image(x, 3, data_format)
    sliding = Sliding.over(x.movedim(-1, 1), 3, kernel_size, stride, padding, ceil_mode, data_format)
    kernel, stride, pads = sliding.kernel, sliding.stride, sliding.pads
    if ceil_mode:
        pads = [
            (before, after + (width - size - before - after) % step)
            for (before, after), size, width, step in zip(pads, x.shape[1:-1], kernel, stride)
        ]

    def pool(image: Tensor) -> Tensor:
        windows = padded(image, [*pads, (0, 0)], -math.inf)
        for axis in range(3):
            windows = windows.unfold(axis + 1, kernel[axis], stride[axis])
        return windows.amax((-3, -2, -1))

    return only(pool(sites(x).float()) > 0, pool(x.masked_fill(~sites(x), -math.inf)))
