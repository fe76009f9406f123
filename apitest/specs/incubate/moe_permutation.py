"""Gathering each expert's tokens into one padded block of rows, and adding the rows up again."""

from typing import Any

import numpy as np

from apitest.inputs.domains import strictly
from apitest.inputs.draw import Domain, Draw
from apitest.specs.helpers import reasons
from apitest.specs.toolkit import Got, NoReference, Tensor, api, torch, widened


def _routes(counts: Any, draw: Draw) -> np.ndarray:
    """Each expert gets its count of distinct tokens, in random columns. The rest is -1."""
    tokens, k = draw.shape
    chosen = np.concatenate([np.repeat(np.arange(len(counts)), counts), np.full(draw.size - sum(counts), -1)])
    return draw.rng.permuted(chosen.reshape(k, tokens).T[draw.rng.permutation(tokens)], axis=1)


def _routes_for_rows(draw: Draw) -> np.ndarray:
    tokens, experts = draw.args.zipped_expertwise_rowmap.shape
    rows = min(draw.args.hidden_states_unzipped.shape[0], draw.size)
    return _routes([min(rows // experts, tokens)] * experts, draw)


def _rows_of_routes(draw: Draw) -> np.ndarray:
    routed = (draw.values(draw.args.expert_routemap_topk)[..., None] == np.arange(draw.shape[1])).any(1)
    return np.where(routed, routed.T.cumsum().reshape(routed.T.shape).T - 1, -1)


@api(
    "nn.functional.moe_permute",
    expert_routemap_topk=Domain(lambda draw: _routes(draw.args.tokens_per_expert, draw), smooth=False),
    expert_prob_topk=strictly(0.05, 1),
    constants={"scale": reasons.A_SCALE},
    exact=True,
    narrowed=reasons.PROBABILITIES,
)
def moe_permute(
    hidden_states: Tensor,
    scale: Tensor,
    expert_routemap_topk: Tensor,
    expert_prob_topk: Tensor,
    num_experts: int,
    tokens_per_expert: list[int],
    padding_alignment: int,
    got: Got,
) -> list[Any]:
    """The documentation defines neither the padding rows nor, without a scale, the last output."""
    routes = expert_routemap_topk[..., None] == torch.arange(num_experts)
    routed = routes.any(1)
    blocks = (
        (torch.tensor(tokens_per_expert) + padding_alignment - 1) // padding_alignment * padding_alignment
    )
    rowmap = torch.where(routed, blocks.cumsum(0) - blocks + routed.cumsum(0) - 1, -1)
    token, expert = routed.nonzero(as_tuple=True)

    def scattered(values: Tensor, output: int) -> Tensor:
        result = values.new_zeros(int(blocks.sum()), *values.shape[1:])
        if got and got[output].numel() == result.numel():
            result = got[output].to(values.dtype).clone()
        result[rowmap[token, expert]] = values.reshape(len(values), *result.shape[1:])
        return result

    probabilities = (routes * expert_prob_topk[..., None]).sum(1)[token, expert]
    scales = (got[3] if got else None) if scale is None else scattered(scale[token], 3)
    return [scattered(hidden_states[token], 0), rowmap.int(), scattered(probabilities[:, None], 2), scales]


@api(
    "nn.functional.moe_unpermute",
    expert_routemap_topk=Domain(_routes_for_rows, smooth=False),
    zipped_expertwise_rowmap=Domain(_rows_of_routes, smooth=False),
    token_prob_unzipped=strictly(0.05, 1),
    narrowed=reasons.PROBABILITIES,
)
def moe_unpermute(
    hidden_states_unzipped: Tensor,
    zipped_expertwise_rowmap: Tensor,
    expert_routemap_topk: Tensor,
    token_prob_unzipped: Tensor,
    total_zipped_tokens: int,
    num_experts: int,
    using_weighted_combine: bool = False,
) -> list[Tensor]:
    rowmap, routes = zipped_expertwise_rowmap.long(), expert_routemap_topk.long()
    if rowmap.shape != (total_zipped_tokens, num_experts):
        raise NoReference("the documentation defines a row map only for the given tokens and experts")
    probabilities = token_prob_unzipped.flatten()[rowmap] * (rowmap >= 0)
    weights = probabilities if using_weighted_combine else rowmap >= 0
    rows = widened(hidden_states_unzipped)[rowmap].masked_fill((rowmap < 0)[..., None], 0)
    return [
        (rows * weights[..., None]).sum(1).to(hidden_states_unzipped.dtype),
        probabilities.gather(1, routes.clamp(min=0)) * (routes >= 0),
    ]
