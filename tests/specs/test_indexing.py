"""The conventions of the shape and indexing references, and the validity of what their domains draw."""

import itertools
from functools import cache

import numpy as np
import pytest
import torch

from apitest.modes.checker import Checker
from apitest.settings import Settings
from apitest.specs.tensor import diagonals, gathering, reshaping, slicing

X = 'Tensor([4, 5],"float32")'


@cache
def checker():
    return Checker(Settings("accuracy"))


def draws(config):
    source = checker().case_of(config).source
    return [[tensor.values for tensor in source.reseeded(step).draw().tensors] for step in range(8)]


def test_negative_steps_read_and_write_as_in_numpy():
    values = np.arange(12).reshape(3, 4)
    bounds = (None, -9, -2, 0, 2, 9)
    for start, stop, step in itertools.product(bounds, bounds, (-1, -3)):
        item = (None, Ellipsis, slice(start, stop, step))
        assert slicing.getitem(torch.tensor(values), item).tolist() == values[item].tolist()
        written, new = values.copy(), -1 - values[item]
        written[item] = new
        assert slicing.setitem(torch.tensor(values), item, torch.tensor(new)).tolist() == written.tolist()


@pytest.mark.parametrize(
    ("before", "shape", "after"),
    [((2, 4, 6), [-1, 0, 3, 2], (2, 4, 3, 2)), ((0, 4, 3), [0, 2, -1], (0, 2, 6)), ((0, 4), [-1, 2], (0, 2))],
)
def test_reshape_reads_zero_and_minus_one(before, shape, after):
    assert reshaping.reshape(torch.zeros(before), shape).shape == after


def test_an_element_that_a_view_reads_twice_gets_both_gradients():
    x = torch.zeros(4, requires_grad=True)
    reshaping.as_strided(x, [2, 2], [1, 1], 0).sum().backward()
    assert x.grad.tolist() == [1, 2, 1, 0]


def test_a_view_beyond_its_storage_is_invalid():
    with pytest.raises(ValueError, match="beyond its storage"):
        reshaping.set_(torch.zeros(1), torch.zeros(6), [4], [2], 0, got=[torch.zeros(4)])


def test_float_indices_are_invalid():
    with pytest.raises(ValueError, match="int32 or int64"):
        gathering.take_along_axis(torch.zeros(2), torch.zeros(2), 0, True)


@pytest.mark.parametrize("wrap", [False, True])
def test_the_diagonal_of_a_tall_matrix_is_filled_as_in_numpy(wrap):
    expected = np.zeros((9, 3))
    np.fill_diagonal(expected, 2, wrap)
    assert diagonals.fill_diagonal_(torch.zeros(9, 3), 2, 0, wrap).tolist() == expected.tolist()


def test_scatter_without_overwrite_sums_the_updates_alone():
    x, updates = torch.tensor([1.0, 2, 3]), torch.tensor([10.0, 20, 40])
    assert gathering.scatter(x, torch.tensor([1, -1, 1]), updates, overwrite=False).tolist() == [1, 50, 20]


def test_only_the_last_value_put_in_a_place_has_a_gradient():
    values = torch.ones(3, requires_grad=True)
    put = gathering.put_along_axis(torch.zeros(2), torch.tensor([0, 1, 0]), values, 0, "assign", True, True)
    put.sum().backward()
    assert values.grad.tolist() == [0, 1, 1]


def test_indices_that_overwrite_never_name_a_place_twice():
    index = 'Tensor([20],"int64")'
    for _, rows, columns, _ in draws(
        f'paddle.index_put({X}, tuple({index},{index}), Tensor([20],"float32"))'
    ):
        assert len(set(zip(rows % 4, columns % 5))) == 20


def test_indices_that_read_repeat_and_count_from_both_ends():
    indices = [index for _, index in draws(f'paddle.gather({X}, Tensor([3],"int64"), 1)')]
    assert all(len(set(index % 5)) < 3 for index in indices)
    assert np.min(indices) < 0 <= np.max(indices)


@pytest.mark.parametrize(
    ("item", "value"),
    [
        ('Tensor([4, 5],"bool")', "[3]"),
        ('Tensor([4],"bool")', "[3, 5]"),
        ('tuple(Ellipsis,Tensor([5],"bool"))', "[4, 3]"),
        ('tuple(list[0,1,3],Tensor([5],"bool"))', "[]"),
    ],
)
def test_a_mask_selects_as_many_elements_as_it_must(item, value):
    for _, mask, _ in draws(f'paddle.Tensor.__setitem__({X}, {item}, Tensor({value},"float32"))'):
        assert mask.sum() == 3


def test_sizes_given_as_tensors_multiply_to_the_number_of_elements():
    for _, first, second in draws(f'paddle.reshape({X}, list[Tensor([],"int64"),2,Tensor([],"int32")])'):
        assert first * second == 10
