import glob
import inspect
import os
import sys

import paddle
import pytest

from apitest.cases.catalog import Catalog, Missing, Refused, owner_of
from apitest.cases.newer_apis import is_exported_tensor_api
from apitest.config.allowed import NAMESPACES, listed_apis, refusal
from apitest.config.files import Line, read_lines
from apitest.config.names import apis_of
from apitest.config.suites import DIRECTORY
from apitest.modes.checker import Checker
from apitest.settings import Settings
from apitest.specs.registry import Spec, load_specs
from tests.support import check

X = 'Tensor([2],"float32")'


@pytest.mark.parametrize(
    "call",
    [
        'os.system("touch {}")',
        'paddle.os.system("touch {}")',
        'paddle.tensor.math.os.system("touch {}")',
        f'paddle.save({X}, "{{}}")',
        f'paddle.async_save({X}, "{{}}")',
        'paddle.load("{}")',
        'paddle.jit.load("{}")',
        'paddle.hub.load("{}", "model", "local")',
        'paddle.vision.ops.read_file("{}")',
        'paddle._C_ops.read_file("{}")',
        'paddle._C_ops._run_custom_op("op")',
        "paddle.compat.paddle_triton_fun()",
        'paddle.compat.extend_torch_proxy_blocked_modules(["a"])',
        f"paddle._C_ops.all_reduce_({X}, 0, 0)",
        f"paddle._C_ops.broadcast_({X}, 0, 0)",
        f"paddle._C_ops.reduce_({X}, 0, 0, 0)",
        f"paddle._C_ops.c_concat_grad({X})",
        f'x = {X}; paddle.save(x.abs(), "{{}}")',
        "paddle.enable_static()",
        'paddle.set_default_dtype("float64")',
        'paddle.set_device("cpu")',
        "paddle.seed(1)",
        "paddle.no_grad()",
        "paddle.Model(None)",
        "paddle.vision.ops.RoIAlign(2)",
        f"paddle.Tensor.register_hook({X}, None)",
        f'paddle.Tensor.__setattr__({X}, "name", "a")',
        f"paddle.Tensor.__class__({X})",
    ],
)
def test_a_line_calls_tensor_apis_only(call, tmp_path):
    verdict = check(call.format(tmp_path / "made"), "paddle_only")
    assert (verdict.category, verdict.gravest.symptom) == ("config_parse", "refused")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("call", "category"),
    [
        (f"paddle._C_ops.relu({X})", "pass"),
        ('paddle._C_ops.index_select(Tensor([3],"float32"), Tensor([40],"int64"), 0)', "pass"),
        (f"paddle.Tensor.__neg__({X})", "pass"),
        (f"paddle.Tensor.T({X})", "pass"),
        (f"paddle.no_such_api({X})", "unsupported"),
    ],
)
def test_what_is_allowed(call, category):
    assert check(call, "paddle_only").category == category


def is_admitted(catalog, name):
    try:
        return bool(catalog.find(name))
    except (Missing, Refused):
        return False


def test_every_shipped_api_is_listed():
    lines = read_lines(glob.glob(f"{DIRECTORY}/**/*.txt", recursive=True))  # noqa: PTH207
    apis = {api for line in lines for api in apis_of(line.config)}
    assert len(apis) > 1000 and not [api for api in apis if refusal(api) and api not in load_specs()]


@pytest.mark.skipif(paddle.__version__ != "3.3.1", reason="the list was made from this version")
def test_the_rule_for_newer_apis_admits_nothing_that_the_list_leaves_out():
    admitted = {
        name
        for namespace in NAMESPACES - {"apitest.kernels"}
        for attribute, value in inspect.getmembers_static(owner_of(namespace))
        if is_exported_tensor_api(name := f"{namespace}.{attribute}", value)
    }
    assert len(admitted) > 1000 and admitted <= listed_apis()


def test_new_tensor_apis_are_admitted_and_other_new_names_are_not(monkeypatch):
    def computing(x: "paddle.Tensor"): ...
    def configuring(path: str): ...

    computing.__module__ = configuring.__module__ = "paddle.tensor.math"
    for owner, name, function in [
        (paddle, "novel", computing),
        (paddle, "configure", configuring),
        (paddle.nn.functional, "vendor_attention", lambda x: x),
    ]:
        monkeypatch.setattr(owner, name, function, raising=False)
        monkeypatch.setattr(owner, "__all__", [*owner.__all__, name])
    monkeypatch.setattr(paddle.nn.functional, "private_helper", computing, raising=False)
    monkeypatch.setattr(paddle._C_ops, "vendor_op", computing, raising=False)
    monkeypatch.setattr(paddle, "sin", lambda x: x)
    catalog = Catalog({})
    assert all(
        is_admitted(catalog, f"paddle.{n}") for n in ("novel", "nn.functional.vendor_attention", "sin")
    )
    for name in ("configure", "nn.functional.private_helper", "_C_ops.vendor_op"):
        with pytest.raises(Refused, match="declare it in a --plugin"):
            catalog.find(f"paddle.{name}")
    assert is_admitted(Catalog({"paddle._C_ops.vendor_op": Spec((), None)}), "paddle._C_ops.vendor_op")


def test_no_method_of_a_tensor_reaches_outside_a_program(tmp_path, monkeypatch):
    def state():
        flags = paddle.get_flags(["FLAGS_check_nan_inf", "FLAGS_use_stride_kernel"])
        modes = paddle.in_dynamic_mode(), paddle.is_grad_enabled(), paddle.get_default_dtype()
        return flags, modes, paddle.get_device(), list(sys.meta_path), dict(os.environ), [*tmp_path.iterdir()]

    monkeypatch.chdir(tmp_path)
    checker = Checker(Settings("paddle_only", backward=False))
    before, refused = state(), set()
    for name in dir(paddle.Tensor):
        verdict = checker.check(Line(f'x = {X}; y = x.abs(); y.{name}("made")', "test", 1))
        if verdict.category == "config_parse":
            refused.add(name)
    assert state() == before
    admitted = set(dir(paddle.Tensor)) - refused
    assert not [name for name in admitted if name.startswith("_") and not name.endswith("__")]
    assert refused >= set(
        """register_hook apply apply_ backward data_ptr get_tensor value block set_vocab create_parameter
        process_mesh _share_memory _register_grad_hook __setattr__ __getattribute__ __reduce_ex__ __class__
        __dlpack__ __init__""".split()
    )
    # Any other admitted name is declared as a computation.
    assert {name for name in admitted if not checker.catalog.find(f"paddle.Tensor.{name}").spec.names} <= set(
        """cuda dtype get_strides inplace_version is_contiguous is_cuda is_dense is_dist is_leaf
        is_selected_rows layout numpy offset pin_memory place requires_grad requires_grad_ stop_gradient
        stride strides type""".split()
    )


@pytest.mark.parametrize(
    "rest",
    ['x.numpy().tofile("made")', "a = x.tolist(); a.append(1)", "x.place().set_place(1)", "x.dtype.x()"],
)
def test_a_value_that_is_no_tensor_has_no_methods(rest, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert check(f"x = {X}; {rest}", "paddle_only").category != "pass"
    assert not list(tmp_path.iterdir())
