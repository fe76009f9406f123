"""The order in which a sweep starts its cases."""

from apitest.config.files import Line
from apitest.sweep import plan


def started(configs):
    cases = plan.Plan([Line(config, "test", number) for number, config in enumerate(configs)], (0, 1))
    cases.read_ahead(60)
    order = [line.config for line in cases]
    assert cases.exhausted
    assert cases.count == len(order)
    return order


def call(*shape):
    return f'paddle.abs(Tensor({list(shape)},"float32"))'


def test_large_cases_go_first_and_small_ones_keep_their_order():
    program = f"a = {call(1024, 1024)}; b = a.exp(); b.sin()"
    lines = [call(3), call(2048, 1024), "not a call", call(900), program, call(4096, 4096), call(2)]
    assert started(lines) == [lines[at] for at in (5, 4, 1, 0, 2, 3, 6)]


def test_only_so_many_are_held_and_none_is_lost(monkeypatch):
    monkeypatch.setattr(plan, "_MOST_MOVED_AHEAD", 2)
    lines = [call(rows, 2**20) for rows in (3, 1, 5, 2, 4)]
    order = started(lines)
    assert order[:2] == [call(5, 2**20), call(4, 2**20)]
    assert sorted(order) == sorted(lines)
