"""There is no second device here, so `npu` is the CPU under another name."""

from types import SimpleNamespace

import paddle
import pytest

from apitest.cli.main import main
from apitest.core.errors import UsageError
from apitest.settings import Settings
from apitest.sweep.resources import Resources
from apitest.workers.capacity import Capacity
from tests.support import check, symptoms

FALLBACK = "FLAGS_enable_api_kernel_fallback"
real_set_device, real_erfinv = paddle.set_device, paddle.erfinv


@pytest.fixture
def plant(monkeypatch):
    current = SimpleNamespace(device="cpu")

    def set_device(device):
        current.device = device
        return real_set_device("cpu")

    def plant(kernel):
        monkeypatch.setattr(
            paddle, "erfinv", lambda x: (kernel if current.device == "npu" else real_erfinv)(x)
        )

    monkeypatch.setattr(paddle, "set_device", set_device)
    yield plant
    paddle.set_flags({FALLBACK: True})


def on_npu(dtype):
    return check(f'paddle.erfinv(Tensor([300],"{dtype}"))', "device_vs_cpu", device="npu")


def test_a_fault_on_the_device_is_caught(plant):
    plant(real_erfinv)
    assert (on_npu("float32").category, on_npu("float32").runners) == ("pass", {"cpu": "ok", "npu": "ok"})
    plant(lambda x: real_erfinv(x) * 1.0001)
    assert symptoms(on_npu("float32")) == [("compare forward", "value"), ("compare backward", "value")]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize(("factor", "category"), [(1.0, "pass"), (1.25, "paddle_accuracy")])
def test_a_half_kernel_that_the_cpu_lacks_is_held_to_float32(plant, dtype, factor, category):
    plant(lambda x: (real_erfinv(x.astype("float32")) * factor).astype(dtype))
    verdict = on_npu(dtype)
    assert (verdict.category, verdict.figures["cpu_ran_in"]) == (category, "float32")
    assert verdict.backward_skipped is None


@pytest.mark.parametrize("mode", ["device_vs_cpu", "accuracy", "paddle_only"])
def test_a_kernel_that_the_device_lacks_never_passes(plant, mode):
    def as_paddle_selects_kernels(x):
        if paddle.get_flags(FALLBACK)[FALLBACK]:
            return real_erfinv(x)
        raise RuntimeError(
            "(NotFound) The kernel with key (npu, Undefined(AnyLayout), float32) of kernel `erfinv` is not "
            "registered. Selected wrong Backend `npu`."
        )

    plant(as_paddle_selects_kernels)
    assert check('paddle.erfinv(Tensor([3],"float32"))', mode, device="npu").category == "unsupported"


def test_the_cpu_and_a_device_that_paddle_lacks_are_refused():
    with pytest.raises(UsageError, match="compare the CPU with itself"):
        check("paddle.ones(list[1,])", "device_vs_cpu")
    with pytest.raises(UsageError, match="cannot use the device 'xpu'"):
        check("paddle.ones(list[1,])", "device_vs_cpu", device="xpu")


@pytest.mark.parametrize("name", ["cuda", "gpu:1", "a b"])
def test_a_device_is_named_without_its_number(name, capsys):
    with pytest.raises(SystemExit):
        main(["--mode", "device_vs_cpu", "--device", name, "--config", "x"])
    assert "its number goes in --gpus" in capsys.readouterr().err


@pytest.mark.parametrize(("numbers", "bound"), [(None, ["0"]), ((1, 3), ["1", "3"])])
def test_each_custom_device_gets_one_worker(numbers, bound):
    workers = Capacity(Settings("device_vs_cpu", "npu"), Resources(gpus=numbers)).workers
    assert [worker.gpu.environment for worker in workers] == [
        {"FLAGS_selected_npus": number} for number in bound
    ]
