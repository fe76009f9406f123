import subprocess
import sys
import threading

import numpy as np
import paddle
import pytest

from apitest.cli.main import main
from apitest.config.allowed import refusal
from apitest.config.parser import parse_call
from apitest.config.printer import format_call
from apitest.corpus.tracer import Tracer
from tests.support import check

pytestmark = pytest.mark.filterwarnings("ignore")


def traced(program):
    lines = []
    with Tracer(lines.append) as tracer:
        result = program()
    for line in lines:
        assert format_call(parse_call(line)) == line and not refusal(parse_call(line).api)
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
    return [tensor.numpy().tobytes() for tensor in (logits, *model.parameters(), paddle.rand([2]))]


def test_a_traced_training_step_computes_the_same_and_its_lines_pass():
    lines, result, _ = traced(training_step)
    assert result == training_step()
    functional = {line.partition("(")[0].removeprefix("paddle.nn.functional.") for line in lines}
    assert {"conv2d", "batch_norm", "relu", "dropout", "linear", "cross_entropy"} <= functional
    assert any('padding="SAME"' in line for line in lines)
    assert {line: check(line).category for line in lines} == dict.fromkeys(lines, "pass")


@pytest.mark.parametrize("full_graph", [True, False])
def test_to_static_still_works(full_graph):
    def step():
        return training_step(lambda model: paddle.jit.to_static(model, full_graph=full_graph))

    assert traced(step)[1] == step()


def test_it_records_outermost_calls_once_with_operators_methods_and_strides():
    x = paddle.ones([2, 3])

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
    assert lines == ['paddle.sin(Tensor([2],"float32"), )']
    assert tracer.left_out == {("paddle.to_tensor", "a value of type ndarray"): 1}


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
