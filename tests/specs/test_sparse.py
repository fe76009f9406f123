"""Sparse tensors on their way to Paddle and back, and the references that no CPU kernel checks."""

import numpy as np
import paddle
import pytest
import torch

from apitest.core.tensors import HostTensor, same_bits
from apitest.modes.checker import Checker
from apitest.runners.paddle_tensors import from_paddle, gradient_for, to_paddle
from apitest.settings import Settings
from apitest.specs.sparse import sparse_layers, sparse_math

DENSE = np.array([[[1.5, 0, -0.0], [0, 0, 0]], [[0, np.inf, 3], [-2, 0, 0]]], np.float32)


def uploaded(layout):
    tensor = HostTensor.of(DENSE)
    tensor.sparse = layout
    return to_paddle(tensor, paddle.CPUPlace())


@pytest.mark.parametrize(
    ("layout", "nnz"), [("coo", 5), ("csr", 5), ("coo_channels", 3), ("coo_uncoalesced", 8)]
)
def test_each_layout_comes_back_bit_for_bit(layout, nnz):
    tensor = uploaded(layout)
    assert tensor.nnz() == nnz
    assert same_bits(from_paddle(tensor).values, DENSE)


@pytest.mark.parametrize("layout", ["coo", "csr"])
def test_an_upstream_gradient_takes_the_outputs_pattern(layout):
    gradient = gradient_for(uploaded(layout), HostTensor.of(np.arange(12, dtype=np.float32).reshape(2, 2, 3)))
    assert gradient.is_sparse_csr() == (layout == "csr")
    assert gradient.values().tolist() == [0, 2, 7, 8, 9]


def test_a_malformed_result_is_refused():
    with pytest.raises(ValueError, match="outside its shape"):
        from_paddle(paddle.sparse.sparse_csr_tensor([0, 1, 1], [-1], [1.0], [2, 3]))


def test_both_layouts_are_used_and_a_line_keeps_its_own_under_any_seed():
    def layouts(seed):
        checker = Checker(Settings("accuracy", seed=seed))
        configs = [
            f'paddle.sparse.add(Tensor([{n}, 3],"float32"), Tensor([{n}, 3],"float32"), )'
            for n in range(2, 12)
        ]
        return [tuple(t.sparse for t in checker.case_of(config).source.draw().tensors) for config in configs]

    assert set(layouts(0)) == {("coo", "coo"), ("csr", "csr")}
    assert layouts(0) == layouts(1)


def test_products_and_their_gradient_on_the_pattern():
    x = torch.tensor([[0.0, 1], [2, 0]], requires_grad=True)
    y = torch.tensor([[1.0, 2], [3, 4]])
    assert sparse_math.mv(x, y[0]).tolist() == [2, 2]
    assert sparse_math.addmm(y, x, y, 2.0, 3.0).tolist() == [[11, 16], [12, 20]]
    assert sparse_math.masked_matmul(y, y, x).tolist() == [[0, 10], [15, 0]]
    sparse_math.matmul(x, y).sum().backward()
    assert x.grad.tolist() == [[0, 7], [3, 0]]


def test_attention_averages_the_keys_that_every_mask_allows():
    zeros, value = torch.zeros(1, 1, 3, 1), torch.tensor([1.0, 3, 8]).reshape(1, 1, 3, 1)
    layout = torch.tensor([[[1.0, 1, 1], [1, 0, 1], [1, 1, 1]]])
    padding, causal = torch.tensor([[1.0, 1, 0]]), torch.ones(3, 3).tril()
    assert sparse_layers.attention(zeros, zeros, value, layout, None, None).flatten().tolist() == [4, 4.5, 4]
    assert sparse_layers.attention(zeros, zeros, value, layout, padding, causal).flatten().tolist() == [
        1,
        1,
        2,
    ]


def test_pca_of_the_drawn_matrix_is_exact():
    case = Checker(Settings("accuracy")).case_of('paddle.sparse.pca_lowrank(Tensor([9, 6],"float64"), 3, )')
    x = torch.from_numpy(case.source.draw().tensors[0].values)
    u, s, v = sparse_math.sparse_pca_lowrank(x, 3, True, 2, None)
    torch.testing.assert_close(u * s @ v.T, x - x.mean(0))
