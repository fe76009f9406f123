import pytest

from apitest.config.dimensions import SizeGroup, drop_axis, resize, size_groups
from apitest.config.parser import parse_call


def group_of(line: str, size: int) -> SizeGroup:
    return next(group for group in size_groups(parse_call(line)) if group.size == size)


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
        ("paddle.eye(9, 9)", 9, "paddle.eye(2, 2)"),
        ('paddle.abs(Tensor([4, 3],"int32",strides=[1,4]))', 4, 'paddle.abs(Tensor([2, 3],"int32"))'),
    ],
)
def test_equal_sizes_change_together(line: str, size: int, expected: str) -> None:
    assert resize(parse_call(line), group_of(line, size).sites, 2) == parse_call(expected)


def test_groups_come_largest_first_and_ignore_other_numbers() -> None:
    call = parse_call('paddle.f(Tensor([3, 0, 7],"float32"), 100, True, 3.0, [5], stride=[9])')
    assert [group.size for group in size_groups(call)] == [7, 5, 3, 0]


def test_an_axis_is_dropped_from_tensors_and_shapes() -> None:
    line = 'paddle.f(Tensor([4, 3, 4],"float32"), [4, 4, 3], 4)'
    assert drop_axis(parse_call(line), group_of(line, 4).sites) == parse_call(
        'paddle.f(Tensor([3],"float32"), [3], 4)'
    )
