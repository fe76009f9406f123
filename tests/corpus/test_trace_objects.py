"""`trace` records layers, initializers and optimizer steps, and names the kernels that no line covers."""

import runpy
from textwrap import dedent

import paddle
import pytest

from apitest.cli.main import main
from apitest.config.files import Line
from apitest.config.parser import parse
from apitest.config.printer import format_program
from apitest.corpus.script import trace_script
from apitest.corpus.tracer import Tracer
from apitest.modes.checker import Checker
from apitest.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore")

TRANSFORMER = """
paddle.seed(0)
block = nn.TransformerEncoderLayer(8, 2, 12, dropout=0.0, activation="gelu")
head = nn.Linear(8, 11, weight_attr=paddle.ParamAttr(initializer=nn.initializer.Normal(0.0, 0.02)))
model = nn.Sequential(nn.Embedding(11, 8), nn.TransformerEncoder(block, 2), head)
rate = paddle.optimizer.lr.LinearWarmup(paddle.optimizer.lr.CosineAnnealingDecay(0.01, 50), 5, 0.0, 0.01)
decayed = [parameter.name for parameter in model.parameters() if parameter.ndim > 1]
optimizer = paddle.optimizer.AdamW(
    rate,
    parameters=model.parameters(),
    weight_decay=0.1,
    apply_decay_param_fun=lambda name: name in decayed,
    grad_clip=nn.ClipGradByGlobalNorm(1.0),
)
run = paddle.jit.to_static(model, full_graph=False) if sys.argv[1:] == ["compiled"] else model
for _ in range(2):
    tokens = paddle.randint(0, 11, [2, 3])
    nn.functional.cross_entropy(run(tokens), tokens).backward()
    optimizer.step()
    optimizer.clear_grad()
    rate.step()
print("weights:", hash(tuple(parameter.numpy().tobytes() for parameter in model.parameters())))
"""


def script_of(code, directory):
    script = directory / "script.py"
    script.write_text(f"import copy, sys\nimport paddle\nfrom paddle import nn\n{dedent(code)}")
    return str(script)


def traced(code, directory, *arguments, ops=None):
    result = trace_script(script_of(code, directory), arguments, directory / "lines.txt", ops=ops)
    lines = (directory / "lines.txt").read_text().splitlines()
    assert result.status == 0 and all(format_program(parse(line)) == line for line in lines)
    return lines, result


def starting(lines, start):
    return [line for line in lines if line.startswith(start)]


def test_a_transformers_training_step_leaves_no_kernel_uncovered(tmp_path):
    lines, result = traced(TRANSFORMER, tmp_path)
    assert {"adamw", "squared_l2_norm", "multiply", "gaussian"} <= result.kernels
    assert result.uncovered == [] and not result.left_out
    (step,) = starting(lines, "paddle.optimizer.AdamW(")
    assert all(part in step for part in ("LinearWarmup(", "ClipGradByGlobalNorm(1.0)", "weight_decay=0.1"))
    assert "True,False," in step and step.count("Tensor(") <= 8
    objects = [line for line in lines if line.partition("(")[0].rpartition(".")[2][0].isupper()]
    for name in (
        "nn.TransformerEncoderLayer",
        "nn.Linear(8, 11, ",
        "optimizer.lr.LinearWarmup",
        "nn.initializer.Normal",
    ):
        assert starting(objects, f"paddle.{name}")
    checker = Checker(Settings("accuracy"))
    for line in objects:
        verdict = checker.check(Line(line, "test", 1))
        # Paddle 3.3.1 gets layer_norm's gradient wrong when its weight wants none.
        assert verdict.evidence.outputs and all(finding.pattern for finding in verdict.findings), line


@pytest.mark.parametrize("ops", [None, 6])
def test_no_line_of_a_function_is_lost(tmp_path, ops):
    of_functions = []
    with Tracer(of_functions.append, ops=ops):
        runpy.run_path(script_of(TRANSFORMER, tmp_path))
    # Which values a program returns depends on which the script still holds at its end.
    calls = {line.partition("; return")[0] for line in traced(TRANSFORMER, tmp_path, ops=ops)[0]}
    assert {line.partition("; return")[0] for line in of_functions} < calls


@pytest.mark.parametrize("way", ["eager", "compiled"])
def test_the_script_computes_the_same_and_paddle_is_left_as_it_was(tmp_path, capsys, monkeypatch, way):
    members, flags = dict(vars(paddle.nn.Linear)), paddle.get_flags("FLAGS_low_precision_op_list")
    traced(TRANSFORMER, tmp_path, way)
    assert dict(vars(paddle.nn.Linear)) == members and paddle.get_flags(list(flags)) == flags
    monkeypatch.setattr("sys.argv", ["script.py", way])
    runpy.run_path(script_of(TRANSFORMER, tmp_path))
    first, second = starting(capsys.readouterr().out.splitlines(), "weights:")
    assert first == second


def test_kernels_that_no_line_holds_are_named(tmp_path, capsys):
    code = """
        class Odd(paddle.autograd.PyLayer):
            forward = staticmethod(lambda context, x: x.sin())
            backward = staticmethod(lambda context, gradient: paddle._C_ops.tanh(gradient))

        x = paddle.ones([3])
        x.stop_gradient = False
        paddle._C_ops.erf(Odd.apply(x.exp())).sum().backward()
    """
    assert main(["trace", "-o", str(tmp_path / "lines.txt"), script_of(code, tmp_path)]) == 0
    assert capsys.readouterr().err.endswith("kernels that ran in dygraph: erf, tanh\n")


def test_a_script_that_turns_the_count_off_is_not_called_covered(tmp_path, capsys):
    code = "with paddle.amp.debugging.collect_operator_stats(): paddle._C_ops.erf(paddle.ones([3]))"
    assert main(["trace", "-o", str(tmp_path / "lines.txt"), script_of(code, tmp_path)]) == 0
    assert "kernels were not counted" in capsys.readouterr().err


def test_a_layers_line_has_its_arguments_mode_and_dtype(tmp_path):
    code = """
        class Own(nn.Linear):
            def forward(self, x):
                return x

        x = paddle.ones([2, 3])
        nn.Sequential(Own(3, 3), copy.deepcopy(nn.Linear(3, 4, bias_attr=False)).eval())(x)
        nn.Embedding(5, 2).to(dtype="float64")(paddle.ones([2], "int64"))
    """
    lines, result = traced(code, tmp_path)
    assert [line for line in lines if line.startswith(("paddle.nn.L", "paddle.nn.S", "paddle.nn.E"))] == [
        'paddle.nn.Linear(3, 4, bias_attr=False).eval()(Tensor([2, 3],"float32",stop_gradient=True))',
        'paddle.nn.Embedding(5, 2).astype("float64")(Tensor([2],"int64"))',
    ]
    assert not result.left_out
    case = Checker(Settings("paddle_only")).case_of(*starting(lines, "paddle.nn.Embedding"))
    assert [slot.dtype.name for slot in case.slots] == ["int64", "float64"]


def test_an_optimizers_line_has_its_groups_and_few_small_parameters(tmp_path):
    code = """
        small = [paddle.create_parameter([size], "float32") for size in (*range(1, 11), 1)]
        large, unused = (paddle.create_parameter(shape, "float32") for shape in ([3000, 1024], [7, 7]))
        groups = [{"params": small}, {"params": [large, unused], "learning_rate": 0.5}]
        rate = paddle.optimizer.lr.LambdaDecay(0.2, lambda epoch: 0.5)
        optimizer = paddle.optimizer.Momentum(rate, 0.8, groups)
        optimizer.step()
        sum(parameter.sum() for parameter in (*small, large)).backward()
        optimizer.step()
    """
    few = "".join(f'Tensor([{size}],"float32"),' for size in (1, 4, 7, 10))
    large = 'Tensor([1024, 1024],"float32"),'
    groups = f'{{"params": list[{few}]}},{{"params": list[{large}], "learning_rate": 0.5}},'
    assert starting(traced(code, tmp_path)[0], "paddle.optimizer") == [
        f"paddle.optimizer.Momentum(learning_rate=0.2, parameters=list[{groups}], momentum=0.8)"
    ]
