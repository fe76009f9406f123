import gc
import signal
import subprocess
import sys
import weakref

import numpy as np
import paddle
import pytest

from apitest.cases.catalog import owner_of
from apitest.cli.main import main
from apitest.config.operators import GETITEM
from apitest.config.parser import MAX_STATEMENTS, parse
from apitest.config.program import Ref, refs_in
from apitest.corpus.models import MODELS
from apitest.corpus.pieces import Value
from apitest.corpus.tracer import Tracer
from apitest.runners.paddle_tensors import paddle_literal
from tests.corpus.test_trace import training_step
from tests.support import check

pytestmark = pytest.mark.filterwarnings("ignore")
X = 'Tensor([2, 4],"float32")'
FROZEN = 'Tensor([2, 4],"float32",stop_gradient=True)'


def traced(script, ops=None, *arguments):
    lines = []
    with Tracer(lines.append, ops=ops):
        script(*arguments)
    return lines


def leaf():
    return paddle.to_tensor(np.ones([2, 4], "float32"), stop_gradient=False)


def nameless(line):
    """Its calls, with each input's description and each value's number in place of a name."""
    program = parse(line)
    inputs, numbers = program.inputs(), {name: number for number, name in enumerate(program.calls())}
    order = {}

    def change(item):
        if type(item) is not Ref:
            return item
        if item.name in inputs:
            return order.setdefault(item.name, len(order)), inputs[item.name]
        return Ref(numbers[item.name])

    calls = [call.map(change) for call in program.calls().values()]
    return calls, {change(ref) for ref in refs_in(program.results)}


def assert_pieces(script, ops, *expected):
    lines = traced(script, ops, leaf())
    assert list(map(nameless, lines)) == list(map(nameless, expected)), lines


def test_a_tensor_used_twice_and_a_list():
    def script(x):
        a, b = (x * x).split(2, 1)
        paddle.concat([b, a.exp()], 1)

    assert_pieces(script, 8, f"x = {X}; p = (x * x).split(2, 1); e = p[0].exp(); paddle.concat([p[1], e], 1)")


def test_what_is_used_later_or_never_is_returned():
    def script(x):
        a = x.exp()
        b = a.sin()
        c = b.cos()
        c.tanh() + a

    assert_pieces(script, 3, f"a = {X}.exp(); a.sin().cos(), a", f"c = {X}; a = {X}; c.tanh() + a")
    assert_pieces(lambda x: x.topk(2)[0].exp(), 3, f"p = {X}.topk(2); p[0].exp(), p[1]")


def test_a_value_that_is_used_much_later_is_returned():
    def script(x):
        kept = x.exp()
        y = kept.sin()
        for _ in range(40):
            y = y.cos()
        y + kept

    assert nameless(traced(script, 2, leaf())[0]) == nameless(f"k = {X}.exp(); k, k.sin()")


def test_writes_keep_their_order_also_through_views():
    def direct(x):
        y = x * 2
        y[0] = 5.0
        y.unsqueeze_(0)
        y.exp()

    def through_a_view(x):
        y = x.detach().cos()
        for _ in range(3):
            y = y.sin()
        y[1:].zero_()
        y.exp()

    assert_pieces(direct, 8, f"y = {X} * 2; y[0] = 5.0; y.unsqueeze_(0); y.exp()")
    lines = traced(through_a_view, 5, leaf())
    assert nameless(lines[-1]) == nameless(f"y = {FROZEN}; v = y[1:]; v.zero_(); v, y.exp()"), lines
    assert {check(line).category for line in [*lines, *traced(direct, 8, leaf())]} == {"pass"}


def test_no_gradient_flows_through_calls_under_no_grad():
    def script(x):
        h = x.exp()
        with paddle.no_grad():
            top = h.max()
        h - top

    assert_pieces(script, 8, f"h = {X}.exp(); top = {FROZEN}.max(); h, h - top")


def test_a_tensor_that_changed_outside_the_traced_calls_is_an_input():
    def unfrozen(_):
        x = paddle.ones([2, 4])
        x.stop_gradient = False
        x.exp().sin()

    def overwritten(x):
        y = x.exp()
        y[np.array([0])] = 2.0
        y.sin()

    assert_pieces(unfrozen, 8, "paddle.ones([2, 4])", f"{X}.exp().sin()")
    assert_pieces(overwritten, 8, f"{X}.exp()", f"{X}.sin()")


def test_random_data_and_python_numbers_stay_out_of_programs():
    assert_pieces(
        lambda x: float((x * paddle.randn([2, 4])).sum()),
        8,
        "paddle.randn([2, 4])",
        f"({X} * {FROZEN}).sum()",
        'paddle.Tensor.__float__(Tensor([],"float32"))',
    )


def test_cuts_fall_before_library_kernels():
    first = parse(traced(lambda x, w: (x.exp().sin().cos() @ w).tanh().abs(), 5, leaf(), leaf().T)[0])
    assert [call.api.rpartition(".")[2] for call in first.calls().values()] == ["exp", "sin", "cos"]


def test_a_loop_gives_its_body_once_and_memory_stays_flat():
    x, weight, lines = leaf(), leaf(), []

    def values_after(turns):
        for _ in range(turns):
            hidden = (x * weight).tanh()
            hidden.sum().backward()
            reference = weakref.ref(hidden)
            del hidden
            assert reference() is None
        return sum(type(item) is Value for item in gc.get_objects())

    gc.collect()
    with Tracer(lines.append, ops=8):
        assert values_after(50) == values_after(500)
    assert list(map(nameless, lines)) == [nameless(f"({X} * {X}).tanh().sum()")]


def test_a_long_chain_of_views_and_writes_is_forgotten():
    y = paddle.ones([4])
    gc.collect()
    with Tracer(lambda line: None, ops=4):
        for _ in range(500):
            y = y.reshape([4]).scale_(1.0)
        assert sum(type(item) is Value for item in gc.get_objects()) < 40


def test_pieces_stay_inside_the_parsers_limits():
    def script(x):
        for _ in range(MAX_STATEMENTS // 2):
            x = x + paddle.Tensor(np.ones(1, "float32"))
        paddle.stack([x] * (MAX_STATEMENTS + 1))

    programs = list(map(parse, traced(script, 10 * MAX_STATEMENTS, paddle.ones([1]))))
    assert max(len(program.calls()) for program in programs) > 1000 and programs[-1].lone_call


def test_a_seeded_script_computes_the_same_bits():
    with Tracer(lambda line: None, ops=5):
        result = training_step()
    assert result == training_step()


def run_with_paddle(program):
    """As the script would, with no part of the engine between."""
    values = {}

    def argument(item):
        if type(item) is Ref:
            return values[item.name]
        if not hasattr(item, "shape"):
            return paddle_literal(item, None)
        size = sum((n - 1) * stride for n, stride in zip(item.shape, item.strides)) + 1 if item.strides else 0
        tensor = paddle.Tensor(np.zeros(size or item.shape, item.dtype))
        if item.strides:
            tensor = paddle._C_ops.as_strided(tensor, item.shape, item.strides, 0)
        tensor.stop_gradient = item.stop_gradient or not item.dtype.startswith("float")
        return tensor

    values |= {name: argument(spec) for name, spec in program.inputs().items()}
    for name, written in program.calls().items():
        call = written.map(argument)
        namespace, _, attribute = call.api.rpartition(".")
        function = getattr(owner_of(namespace), attribute)
        if call.api == GETITEM:
            values[name] = call.args[0][call.args[1]]
        else:
            values[name] = getattr(function, "fget", function)(*call.args, **call.kwargs)


def is_connected(program):
    groups = []
    for name, call in program.calls().items():
        names = {name, *(ref.name for ref in refs_in(call))}
        groups = [group for group in groups if not group & names] + [
            names.union(*(g for g in groups if g & names))
        ]
    return len(groups) == 1


@pytest.mark.parametrize("model", ["resnet18", "transformer", "decoder"])
def test_the_programs_of_a_training_step_make_exactly_its_calls(model):
    calls, lines = set(traced(MODELS[model])), traced(MODELS[model], 10)
    programs = list(map(parse, lines))
    assert set(traced(lambda: [run_with_paddle(program) for program in programs])) == calls
    assert len(set(lines)) == len(lines) and all(map(is_connected, programs))
    lengths = [line.count("paddle.") for line in lines]
    assert max(lengths) == 10 and sum(length > 3 for length in lengths) > 4


SCRIPT = """
import os, signal, sys, paddle
x = paddle.randn([3])
for _ in range(20):
    x.exp().sin().cos()
x.tanh().abs()
if sys.argv[1:]:
    os.kill(os.getpid(), signal.SIGKILL)
"""


def apis_in(file):
    programs = map(parse, file.read_text().splitlines())
    return [[call.api.rpartition(".")[2] for call in program.calls().values()] for program in programs]


def test_the_command_writes_only_programs(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    assert main(["trace", "--ops", "4", "-o", str(tmp_path / "out.txt"), str(tmp_path / "script.py")]) == 0
    assert apis_in(tmp_path / "out.txt") == [["randn"], ["exp", "sin", "cos"], ["tanh", "abs"]]


def test_a_killed_script_leaves_its_programs_and_every_call(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, "-m", "apitest", "trace", "--ops", "4", "-o", tmp_path / "out.txt"]
    done = subprocess.run([*command, tmp_path / "script.py", "kill"], capture_output=True)
    assert done.returncode == -signal.SIGKILL
    assert all(apis in apis_in(tmp_path / "out.txt") for apis in (["exp", "sin", "cos"], ["tanh"], ["abs"]))
