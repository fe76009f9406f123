import random

import pytest

from apitest.config import dimensions
from apitest.config.names import apis_of, selects_api
from apitest.config.objects import objects_in
from apitest.config.parser import ParseError, parse
from apitest.config.printer import format_program

T = 'Tensor([2, 5],"float32")'


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        (f"net = paddle.nn.LSTM(5, 6, num_layers=2); net({T})", f"paddle.nn.LSTM(5, 6, num_layers=2)({T})"),
        (f"n = paddle.nn.ReLU(); m = n; m.eval(); n({T})", f"paddle.nn.ReLU().eval()({T})"),
        (f"d = paddle.distribution.Beta({T}, 2.0); d.mean", f"paddle.distribution.Beta({T}, 2.0).mean"),
        (
            f'opt = paddle.optimizer.SGD(0.1, [{{"params": [{T}]}}])',
            f'paddle.optimizer.SGD(0.1, list[{{"params": list[{T},]}},])',
        ),
    ],
)
def test_one_use_of_an_object_is_a_lone_call(line, printed):
    assert parse(line).lone_call and format_program(parse(line)) == printed


def test_a_layer_that_is_used_twice_is_the_same_layer_in_the_mode_of_each_use():
    program = parse(f"x = {T}; net = paddle.nn.Dropout(); y = net(x); net.eval(); return y, net(x)")
    first, second = (call.args[0] for call in program.calls().values())
    assert (first.name, first.training, second.name, second.training) == ("net", None, "net", False)
    assert format_program(program).count("Dropout") == 1


def test_random_lines_with_objects_print_as_they_were_read():
    chance = random.Random(0)

    def made(depth, names):
        if names and chance.random() < 0.4:
            return chance.choice(names)
        choices = [lambda: "3", lambda: T, lambda: "x", lambda: '{"k": x}']
        choices += [lambda: made(depth - 1, names), lambda: f"[{made(depth - 1, names)}]"] if depth else []
        arguments = [chance.choice(choices)() for _ in range(chance.randrange(3))]
        return f"my.{chance.choice('AB')}({', '.join(arguments)})"

    for _ in range(300):
        names, statements = [], [f"x = {T}"]
        for number in range(chance.randrange(3)):
            statements.append(f"o{number} = {made(2, names)}")
            names.append(f"o{number}")
        for _ in range(chance.randrange(1, 4)):
            statements.append(f"x = {made(1, names)}{chance.choice(['(x)', '.f(x, k=1)', '.mean'])}")
        program = parse("; ".join(statements))
        again = parse(format_program(program))
        assert {s.name: s.value for s in again.statements} == {s.name: s.value for s in program.statements}
        assert any(map(objects_in, program.calls().values()))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("net.weight", "is not called"),
        ("net._parameters.clear()", "is not called"),
        ("net.__class__.__init__()", "is not called"),
        ("net.mean()", "is not a method"),
        ("net.eval(1)", "takes no arguments"),
        ('net.astype("int8")', "takes one of"),
        ("net + 1", None),
        ("net[0]", None),
        ("net.forward = 1", None),
        ("paddle.abs({1: 2})", "must be a string"),
    ],
)
def test_what_an_object_does_not_offer_is_refused(text, reason):
    with pytest.raises(ParseError, match=reason):
        parse(f"net = paddle.nn.Linear(5, 6); {text}")


def test_a_class_name_selects_its_methods():
    assert apis_of("paddle.optimizer.lr.StepDecay(0.1, 2)") == ("paddle.optimizer.lr.StepDecay.step",)
    assert selects_api(["nn.Linear"], apis_of(f"paddle.nn.Linear(5, 6)({T})")[0])


def test_sizes_in_a_constructor_change_with_those_of_the_tensors():
    program = parse(f"paddle.nn.Conv1D(5, 6, 3, stride=5)({T})")
    (group,) = [group for group in dimensions.size_groups(program) if group.size == 5]
    resized = format_program(dimensions.resize(program, group.sites, 4))
    assert resized == 'paddle.nn.Conv1D(4, 6, 3, stride=5)(Tensor([2, 4],"float32"))'
