import pickle
import subprocess
import sys
import threading

import numpy as np
import paddle
import pytest

from apitest.cli.main import main
from apitest.config.allowed import refusal
from apitest.config.parser import parse
from apitest.config.printer import format_program
from apitest.corpus.tracer import Tracer
from tests.support import check

pytestmark = pytest.mark.filterwarnings("ignore")


def traced(program):
    lines = []
    with Tracer(lines.append) as tracer:
        result = program()
    for line in lines:
        assert format_program(parse(line)) == line and not refusal(parse(line).lone_call.api)
    return lines, result, tracer


def training_step(compile_with=lambda model: model):
    paddle.seed(0)
    nn = paddle.nn
    layers = [nn.Conv2D(3, 4, 3, 2, "same"), nn.BatchNorm2D(4), nn.ReLU(), nn.Dropout(), nn.Flatten()]
    model = nn.Sequential(*layers, nn.Linear(64, 5))
    optimizer = paddle.optimizer.AdamW(parameters=model.parameters(), grad_clip=nn.ClipGradByGlobalNorm(1))
    logits = compile_with(model)(paddle.randn([4, 3, 8, 8]))
    nn.functional.cross_entropy(logits, paddle.randint(0, 5, [4])).backward()
    optimizer.step()
    return [tensor.numpy().tobytes() for tensor in (logits, *model.parameters(), paddle.rand([200]))]


def test_a_traced_training_step_computes_the_same_and_its_lines_pass():
    lines, result, _ = traced(training_step)
    assert result == training_step()
    functional = {line.partition("(")[0].removeprefix("paddle.nn.functional.") for line in lines}
    assert {"conv2d", "batch_norm", "relu", "dropout", "linear", "cross_entropy"} <= functional
    assert any('padding="SAME"' in line for line in lines)
    for line in lines:
        # Paddle 3.3.1 has faults in these gradients: with a frozen bias, and in a second backward pass.
        has_fault = "batch_norm" in line or "cross_entropy" in line
        verdict = check(line, backward=not has_fault)
        # It also counts ignored labels in the mean.
        assert {finding.profile for finding in verdict.findings} <= {"ignored_labels"}, line
        assert verdict.evidence.outputs


@pytest.mark.parametrize("full_graph", [True, False])
def test_to_static_still_works(full_graph):
    def step():
        return training_step(lambda model: paddle.jit.to_static(model, full_graph=full_graph))

    assert traced(step)[1] == step()


def test_it_records_outermost_calls_once_with_operators_methods_and_strides():
    leaf = paddle.ones([2, 3])
    leaf.stop_gradient = False
    x = leaf * 2

    def program():
        for _ in range(2):
            (2 * x.T).sum(axis=np.int64(0), dtype=paddle.float64)
        paddle.nn.functional.normalize(x, name="numbered_1")
        x[..., 1:] = 0.5
        x.unsqueeze_(0)

    plain, transposed = (
        'Tensor([2, 3],"float32")',
        'Tensor([3, 2],"float32",is_contiguous=False,strides=[1,3])',
    )
    assert traced(program)[0] == [
        f"paddle.Tensor.T({plain}, )",
        f"paddle.Tensor.__rmul__({transposed}, 2, )",
        'paddle.Tensor.sum(Tensor([3, 2],"float32"), axis=0, dtype=Dtype(float64), )',
        f"paddle.nn.functional.normalize({plain}, )",
        f"paddle.Tensor.__setitem__({plain}, tuple(Ellipsis,slice(1,None,None),), 0.5, )",
        f"paddle.Tensor.unsqueeze_({plain}, 0, )",
    ]


def test_failed_and_indescribable_calls_give_no_line_and_threads_are_traced():
    x = paddle.ones([2])

    def program():
        with pytest.raises(ValueError):
            paddle.reshape(x, [3])
        paddle.to_tensor(np.ones(2))
        thread = threading.Thread(target=paddle.sin, args=[x])
        thread.start()
        thread.join()

    lines, _, tracer = traced(program)
    assert lines == ['paddle.sin(Tensor([2],"float32",stop_gradient=True), )']
    assert tracer.left_out == {("paddle.to_tensor", "a value of type ndarray"): 1}


def test_float_tensors_that_want_no_gradient_say_so():
    weight, x, index = paddle.create_parameter([3], "float32"), paddle.ones([3]), paddle.ones([1], "int64")

    def program():
        weight * x
        with paddle.no_grad():
            paddle.gather(weight, index)

    assert traced(program)[0] == [
        'paddle.Tensor.__mul__(Tensor([3],"float32"), Tensor([3],"float32",stop_gradient=True), )',
        'paddle.gather(Tensor([3],"float32",stop_gradient=True), Tensor([1],"int64"), )',
    ]


def test_a_line_has_the_name_that_the_script_used_and_layers_get_an_old_one():
    x, layers = paddle.ones([2, 3]), [paddle.nn.LayerNorm(3), paddle.nn.Sigmoid(), paddle.nn.Dropout(0.25)]

    def program():
        paddle.nn.functional.layer_norm(x, 3)
        paddle.layer_norm(x, 3)
        paddle.cat([x])
        paddle.concat([x])
        for layer in layers:
            layer(x)
        assert all(pickle.loads(pickle.dumps(f)) is f for f in (paddle.cat, paddle.concat, paddle.layer_norm))

    *lines, dropout = traced(program)[0]
    assert dropout.endswith("), p=0.25, )"), "Paddle 3.0 has no `inplace`"
    assert [line.partition("(")[0].removeprefix("paddle.") for line in lines] == [
        *("nn.functional.layer_norm", "layer_norm", "cat", "concat"),
        *("nn.functional.layer_norm", "nn.functional.sigmoid"),
    ]


def test_paddle_is_left_as_it_was():
    def snapshot():
        return [dict(vars(owner)) for owner in (paddle, paddle.Tensor, paddle.nn.layer.norm)]

    before = snapshot()
    assert traced(snapshot)[1] != before
    assert snapshot() == before


def test_the_command_runs_a_script_as_python_would(tmp_path):
    (tmp_path / "beside.py").write_text("SIZE = 3")
    (tmp_path / "script.py").write_text(
        "import os, sys\nos.environ['FLAGS_call_stack_level'] = '2'\nimport paddle.nn\n"
        "assert paddle.get_flags('FLAGS_call_stack_level')['FLAGS_call_stack_level'] == 2\n"
        "assert 'torch' not in sys.modules\nfrom beside import SIZE\nfrom paddle import ones\n"
        "os.chdir('/')\nones([SIZE])\nprint(__name__, *sys.argv[1:])\nsys.exit(7)"
    )
    output = tmp_path / "configs.txt"
    command = [sys.executable, "-m", "apitest", "trace", "-o", output, tmp_path / "script.py", "-o", "--help"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (7, "__main__ -o --help\n")
    assert output.read_text() == "paddle.ones(list[3,], )\n"


def test_a_failing_script_keeps_its_lines_and_shows_its_own_traceback(tmp_path, capsys):
    script, output = tmp_path / "script.py", tmp_path / "configs.txt"
    script.write_text("import paddle\npaddle.ones([2])\n1 / 0")
    assert main(["trace", "-o", str(output), str(script)]) == 1
    errors = capsys.readouterr().err
    assert "ZeroDivisionError" in errors and "runpy" not in errors
    assert output.read_text() == "paddle.ones(list[2,], )\n"


@pytest.mark.parametrize(
    ("output", "script"), [("out.txt", "absent.py"), ("script.py", "script.py"), ("no/out.txt", "script.py")]
)
def test_bad_paths_are_usage_errors(tmp_path, output, script):
    (tmp_path / "script.py").write_text("pass")
    assert main(["trace", "-o", str(tmp_path / output), str(tmp_path / script)]) == 2
    assert (tmp_path / "script.py").read_text() == "pass"


@pytest.mark.parametrize("arguments", [["data.txt"], ["--data=./data.txt"]])
@pytest.mark.parametrize("output", ["data.txt", "link.txt", "script.txt"])
def test_the_output_replaces_no_input(tmp_path, monkeypatch, output, arguments):
    monkeypatch.chdir(tmp_path)
    script, data = tmp_path / "script.py", tmp_path / "data.txt"
    script.write_text("pass")
    data.write_text("data")
    (tmp_path / "link.txt").symlink_to(data)
    (tmp_path / "script.txt").hardlink_to(script)
    assert main(["trace", "-o", output, "script.py", *arguments]) == 2
    assert (script.read_text(), data.read_text()) == ("pass", "data")
