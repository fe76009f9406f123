"""These operators have no CPU kernel, so their references are held to the round trip in the docstring."""

import torch

from apitest.specs.incubate.moe_permutation import moe_permute, moe_unpermute


def test_weighted_rows_add_up_to_the_tokens_again():
    tokens = torch.arange(6.0).reshape(3, 2)
    routes = torch.tensor([[-1, 0, 2], [1, -1, -1], [-1, -1, 1]], dtype=torch.int32)
    probabilities = torch.tensor([[0, 0.75, 0.25], [1, 0, 0], [0, 0, 1]])
    rows, rowmap, weights, _ = moe_permute(tokens, None, routes, probabilities, 3, [1, 2, 1], 2, None)
    assert rowmap.tolist() == [[0, -1, 4], [-1, 2, -1], [-1, 3, -1]] and len(rows) == 6
    again = moe_unpermute(rows * weights, rowmap, routes, weights, 3, 3)
    assert torch.equal(again[0], tokens) and torch.equal(again[1], probabilities)
