"""Rotary position embeddings."""

from typing import Any

import numpy as np

from apitest.inputs.domains import below
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers import fused_parts as parts
from apitest.specs.helpers.fused_parts import FUSED, only_outputs, rotated
from apitest.specs.toolkit import Tensor, api, torch, widened


def _sines(draw: Draw) -> np.ndarray:
    """Of any angles, each shared by the two elements that it rotates."""
    angles = draw.rng.uniform(-1.5, 1.5, (*draw.shape[:-1], (draw.shape[-1] + 1) // 2))
    adjacent = getattr(draw.args, "use_neox_rotary_style", False)
    return np.sin(parts.for_both_of_pair(angles, adjacent))[..., : draw.shape[-1]]


def _cosines(draw: Draw) -> Any:
    sines = draw.values(draw.args.sin)
    return 0.6 if np.size(sines) != draw.size else np.sqrt(1 - np.square(sines, dtype=float))


def _positions(a: Any) -> int:
    return a.sin.size // max(a.sin.shape[-1], 1) if a.sin else 1


_TABLES: dict[str, Any] = {
    "sin": Domain(_sines),
    "cos": Domain(_cosines),
    "narrowed": "The tables hold the sines and cosines of the same angles.",
}


@api(
    FUSED + "fused_rotary_position_embedding",
    position_ids=below(_positions).indexing(lambda draw: _positions(draw.args) if draw.args.sin else None),
    invoke=only_outputs(lambda a: (True, a.k is not None, a.v is not None)),
    **_TABLES,
)
def fused_rotary_position_embedding(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    sin: Tensor,
    cos: Tensor,
    position_ids: Tensor,
    use_neox_rotary_style: bool,
    time_major: bool,
    rotary_emb_base: float,
) -> list[Tensor]:
    given = [x for x in (q, k, v) if x is not None]
    length, size = q.shape[0 if time_major else 1], q.shape[3]
    if any(x.shape[:2] != q.shape[:2] or x.shape[3] != size for x in given):
        raise ValueError("q, k and v may differ only in their number of heads")
    positions = torch.arange(length)[None] if position_ids is None else position_ids
    if sin is None or cos is None:
        count = int(positions.max()) + 1 if positions.numel() else 0
        pairs = parts.rotary_angles(count, size, rotary_emb_base)
        angles = torch.tensor(parts.for_both_of_pair(pairs, use_neox_rotary_style))
        sin, cos = (table.to(widened(q).dtype) for table in (angles.sin(), angles.cos()))
    sin, cos = (
        table.flatten(0, -2)[positions.T if time_major else positions][:, :, None] for table in (sin, cos)
    )
    return [rotated(widened(x), cos, sin, use_neox_rotary_style).to(x.dtype) for x in given]


@api(FUSED + "fused_partial_rope", **_TABLES)
def fused_partial_rope(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    plain, paired = widened(x).split([x.shape[-1] - cos.shape[-1], cos.shape[-1]], -1)
    halves = torch.cat([paired[..., ::2], paired[..., 1::2]], -1)
    return torch.cat([plain, rotated(halves, cos, sin, adjacent=False)], -1).to(x.dtype)
