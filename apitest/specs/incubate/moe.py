"""Routing tokens to a mixture of experts, and combining what the experts return."""

from typing import Any

from apitest.inputs.domains import below, derived, exactly, one_of, probabilities, small_integers, strictly
from apitest.specs.helpers import reasons
from apitest.specs.helpers.fused_parts import FUSED, plus, read_exactly, swiglu, without_gradients
from apitest.specs.incubate.float8 import quantisable, quantised_blocks
from apitest.specs.toolkit import F, Tensor, api, torch, widened

# Despite their name, the gate's logits have been through a softmax. The bias only steers the choice.
_GATE: dict[str, Any] = {"gate_logits": probabilities(), "corr_bias": strictly(0, 0.2)}
_rows_of_x = below(lambda a: a.x.shape[0])


@api(
    FUSED + "moe_gate_dispatch",
    narrowed="Which expert wins among equal or NaN scores is not defined.",
    **_GATE,
)
def moe_gate_dispatch(
    x: Tensor, gate_logits: Tensor, corr_bias: Tensor, k: int, capacity: int, use_pad: bool
) -> list[Tensor]:
    """An expert takes first choices before second ones, and earlier tokens first, until it is full."""
    tokens, experts = gate_logits.shape
    expert_id = plus(gate_logits, corr_bias).argsort(dim=1, descending=True, stable=True)[:, :k]
    wanted = expert_id.T.flatten()
    counts = wanted.bincount(minlength=experts)
    place = wanted.argsort(stable=True).argsort()
    place_in_expert = place - (counts.cumsum(0) - counts)[wanted]
    kept = place_in_expert < capacity
    row = (wanted * capacity + place_in_expert if use_pad else place) * kept
    y = x.new_zeros(experts * capacity if use_pad else tokens * k, x.shape[1])
    y[row[kept]] = x.repeat(k, 1)[kept]
    combine_weights = gate_logits.gather(1, expert_id) * kept.reshape(k, tokens).T
    return [y, combine_weights, row.reshape(k, tokens).int(), counts.cumsum(0), expert_id.int()]


@api(
    FUSED + "moe_gate_dispatch_permute",
    narrowed="Which expert wins among equal or NaN scores is not defined.",
    **_GATE,
)
def moe_gate_dispatch_permute(
    x: Tensor, gate_logits: Tensor, corr_bias: Tensor, k: int, capacity: int, world_size: int
) -> list[Tensor]:
    y, *routing = moe_gate_dispatch(x, gate_logits, corr_bias, k, capacity, True)
    return [
        y.unflatten(0, (world_size, gate_logits.shape[1] // world_size, capacity)).transpose(0, 1),
        *routing,
    ]


@api(
    FUSED + "moe_gate_dispatch_and_quant",
    constants={"x": reasons.QUANTISES},
    x=quantisable,
    narrowed="Which expert wins among equal or NaN scores is not defined.",
    **_GATE,
)
def moe_gate_dispatch_and_quant(
    x: Tensor,
    gate_logits: Tensor,
    corr_bias: Tensor,
    k: int,
    capacity: int,
    use_pad: bool,
    use_pow2_scale: bool,
) -> list[Tensor]:
    y, *routing = moe_gate_dispatch(x, gate_logits, corr_bias, k, capacity, use_pad)
    return [*quantised_blocks(y, 1, use_pow2_scale), *routing]


@api(
    FUSED + "moe_combine",
    combine_weights=strictly(0.05, 1),
    scatter_index=_rows_of_x,
    narrowed=reasons.PROBABILITIES,
)
def moe_combine(x: Tensor, combine_weights: Tensor, scatter_index: Tensor) -> Tensor:
    chosen = widened(x)[scatter_index.reshape(combine_weights.shape)]
    return (chosen * combine_weights[..., None]).sum(1).to(x.dtype)


@api(
    FUSED + "moe_combine_no_weight",
    combine_weight=one_of(0, 0.25, 0.5, 1),
    scatter_index=_rows_of_x,
    constants={"combine_weight": "It is only compared with epsilon, to find the dropped tokens."},
)
def moe_combine_no_weight(x: Tensor, combine_weight: Tensor, scatter_index: Tensor, epsilon: float) -> Tensor:
    return (
        widened(x)[scatter_index]
        .masked_fill((combine_weight.abs() <= epsilon)[..., None], 0)
        .sum(1)
        .to(x.dtype)
    )


def _first_is_set(values: Any, draw: Any) -> Any:
    values.flat[0] = 1
    return values


_mostly_set = derived(one_of(0, 1, 1, 1), _first_is_set)


@api(
    FUSED + "cal_aux_loss",
    gate_prob=probabilities(),
    dispatch_mask=strictly(0, 9),
    tokens_mask=_mostly_set,
    dispatch_tokens_mask=_mostly_set,
    constants={"tokens_mask": "A mask of zeros and ones."},
    narrowed="The dispatch mask holds counts of tokens.",
)
def cal_aux_loss(
    gate_prob: Tensor,
    dispatch_mask: Tensor,
    tokens_mask: Tensor,
    dispatch_tokens_mask: Tensor,
    num_experts: int,
    use_group: bool,
    moe_k: int,
    clip_min: float,
) -> list[Tensor]:
    probability = widened(gate_prob)
    counted = tokens_mask if dispatch_tokens_mask is None else dispatch_tokens_mask
    length = probability.new_tensor(
        gate_prob.numel() / num_experts if counted is None else float(counted.sum())
    )
    length = length.clamp(min=clip_min)
    load = (dispatch_mask.sum(0) if dispatch_mask.ndim == 2 else dispatch_mask) / length
    loss = (probability.sum(0) / length * load).sum() * num_experts / (moe_k if use_group else 1)
    if tokens_mask is not None and len(counted) != len(gate_prob):
        # The value is scaled to this rank's tokens; by design, the gradient is not.
        loss = loss + (counted.sum() / tokens_mask.sum().clamp(min=clip_min) - 1) * loss.detach()
    return [out.to(gate_prob.dtype) for out in (loss, length, load)]


@api(
    FUSED + "expand_modality_expert_id",
    expert_id=small_integers(lambda a: max(a.group_size, 2 * a.num_expert_per_modality)),
)
def expand_modality_expert_id(
    expert_id: Tensor,
    num_expert_per_modality: int,
    group_size: int,
    modality_offset: int,
    is_group_expert: bool,
) -> Tensor:
    if is_group_expert:
        expert_id = expert_id + torch.arange(expert_id.shape[1], dtype=expert_id.dtype) * group_size
    if num_expert_per_modality <= 0:
        return expert_id.clone()
    # Each rank holds its experts of both modalities.
    return expert_id + (expert_id // num_expert_per_modality + modality_offset) * num_expert_per_modality


@api(
    FUSED + "build_src_rank_and_local_expert_id",
    expert_num_global_tensor=exactly(lambda a: a.expert_num_global),
)
def build_src_rank_and_local_expert_id(
    expert_num_global_tensor: Tensor, expert_num_global: list[int], num_local_experts: int
) -> list[Tensor]:
    expert = torch.arange(len(expert_num_global), dtype=torch.int32).repeat_interleave(
        expert_num_global_tensor
    )
    return [expert // num_local_experts, expert % num_local_experts]


@api(FUSED + "int_bincount", x=small_integers(lambda a: a.high + 2, lambda a: max(a.low - 2, 0)))
def int_bincount(x: Tensor, low: int, high: int, dtype: Any) -> Tensor:
    return (x[(x >= low) & (x < high)] - low).bincount(minlength=high - low).to(dtype or x.dtype)


@api(FUSED + "batched_gemm")
def batched_gemm(
    lhs: Tensor, rhs: Tensor, batch_sizes: list[int], trans_lhs: bool, trans_rhs: bool
) -> Tensor:
    groups, right = widened(lhs).split(list(batch_sizes)), widened(rhs)
    if trans_lhs:
        return torch.stack([a.T @ b for a, b in zip(groups, right.split(list(batch_sizes)))]).to(lhs.dtype)
    return torch.cat([a @ (b.T if trans_rhs else b) for a, b in zip(groups, right, strict=True)]).to(
        lhs.dtype
    )


@without_gradients(
    reasons.IS_BACKWARD,
    FUSED + "fused_swiglu_weighted_bwd",
    o1=read_exactly,
    do2_s=read_exactly,
    unzipped_probs=strictly(0.05, 1),
    narrowed=reasons.PROBABILITIES,
)
def fused_swiglu_weighted_bwd(o1: Tensor, do2_s: Tensor, unzipped_probs: Tensor) -> list[Tensor]:
    x, probability = widened(o1), unzipped_probs.reshape(*o1.shape[:-1], 1)
    (gate, value), out, flowing = x.chunk(2, -1), swiglu(x), do2_s * probability
    slope = gate.sigmoid() * (1 + gate * (-gate).sigmoid())
    gradient = torch.cat([flowing * value * slope, flowing * F.silu(gate)], -1)
    return [
        gradient.to(o1.dtype),
        (do2_s * out).sum(-1).reshape(unzipped_probs.shape),
        (out * probability).to(o1.dtype),
    ]
