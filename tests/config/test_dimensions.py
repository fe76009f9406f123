import pytest

from apitest.config.dimensions import (
    SizeGroup,
    drop_axis,
    resize,
    size_groups,
    values,
    with_value,
    without_item,
)
from apitest.config.parser import parse


def group_of(line: str, size: int) -> SizeGroup:
    return next(group for group in size_groups(parse(line)) if group.size == size)


@pytest.mark.parametrize(
    ("line", "size", "expected"),
    [
        (
            'paddle.matmul(Tensor([3, 8],"float32"), y=Tensor([8, 5],"float32"))',
            8,
            'paddle.matmul(Tensor([3, 2],"float32"), y=Tensor([2, 5],"float32"))',
        ),
        (
            'paddle.concat([Tensor([8, 1],"int32"), Tensor([8, 3],"int32")], axis=1)',
            8,
            'paddle.concat([Tensor([2, 1],"int32"), Tensor([2, 3],"int32")], axis=1)',
        ),
        (
            'paddle.reshape(Tensor([3, 4, 8],"bool"), (-1, 8))',
            8,
            'paddle.reshape(Tensor([3, 4, 2],"bool"), (-1, 2))',
        ),
        (
            'paddle.topk(Tensor([3, 1],"int32"), 3, axis=3)',
            3,
            'paddle.topk(Tensor([2, 1],"int32"), 2, axis=3)',
        ),
        (
            'paddle.transpose(Tensor([3, 1, 1, 1],"bool"), [3, 0, 1, 2])',
            3,
            'paddle.transpose(Tensor([2, 1, 1, 1],"bool"), [3, 0, 1, 2])',
        ),
        (
            'x = Tensor([3, 8],"float32"); w = Tensor([8, 8],"float32"); (x @ w).reshape([8, 3]).sum(axis=8)',
            8,
            'x = Tensor([3, 2],"float32"); w = Tensor([2, 2],"float32"); (x @ w).reshape([2, 3]).sum(axis=8)',
        ),
        ("paddle.ones([5, 3]) + paddle.zeros([5, 1])", 5, "paddle.ones([2, 3]) + paddle.zeros([2, 1])"),
        ("paddle.eye(9, 9)", 9, "paddle.eye(2, 2)"),
        ('paddle.abs(Tensor([4, 3],"int32",strides=[1,4]))', 4, 'paddle.abs(Tensor([2, 3],"int32"))'),
    ],
)
def test_equal_sizes_change_together(line: str, size: int, expected: str) -> None:
    assert resize(parse(line), group_of(line, size).sites, 2) == parse(expected)


def test_groups_come_largest_first_and_ignore_other_numbers() -> None:
    program = parse('paddle.f(Tensor([3, 0, 7],"float32"), 100, True, 3.0, [5], stride=[9])')
    assert [group.size for group in size_groups(program)] == [7, 5, 3, 0]


def test_an_axis_is_dropped_from_tensors_and_shapes() -> None:
    line = 'paddle.f(Tensor([4, 3, 4],"float32"), [4, 4, 3], 4)'
    assert drop_axis(parse(line), group_of(line, 4).sites) == parse('paddle.f(Tensor([3],"float32"), [3], 4)')


def test_paths_start_with_the_name_of_a_statement() -> None:
    program = parse('x = Tensor([4],"float32"); y = x.tile(repeat_times=[2, 3]); z = y.sum(0)')
    found = dict(values(program))
    assert found["x",].shape == (4,)
    assert found["y", "repeat_times", 1] == 3
    changed = without_item(with_value(program, ("y", "repeat_times", 1), 5), ("z", 1))
    assert changed == parse('x = Tensor([4],"float32"); y = x.tile(repeat_times=[2, 5]); z = y.sum()')
