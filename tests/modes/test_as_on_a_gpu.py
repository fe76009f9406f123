"""The GPU's code paths, with the CPU under that name and errors in Paddle's and torch's own words."""

import os
import runpy
from types import SimpleNamespace

import paddle
import pytest
import torch

from apitest.core.errors import UsageError
from apitest.modes.checker import Checker
from apitest.runners import timed
from apitest.runners.reference import ReferenceRunner
from apitest.settings import Settings
from apitest.triage.repro import write_reproducer
from apitest.workers.child import _poisons
from tests.support import check

SIN = 'paddle.sin(Tensor([30],"float32"))'
GPU = {"device": "gpu", "reference_device": "cpu"}
real_set_device = paddle.set_device


@pytest.fixture(autouse=True)
def cpu_as_gpu(monkeypatch):
    monkeypatch.setattr(paddle, "set_device", lambda device: real_set_device("cpu"))
    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if "TF32" not in k})


def raising(message):
    def fail(*args, **kwargs):
        raise OSError(message)

    return fail


def plant_device_check(monkeypatch, function):
    monkeypatch.setattr(paddle.base.core.eager, "_for_test_check_cuda_error", function)


def test_tf32_is_off_in_a_check_and_in_its_script(monkeypatch, tmp_path):
    plant_device_check(monkeypatch, raising("(External) CUDA error(9), invalid configuration argument."))
    record = check(SIN, **GPU).to_record()
    assert (record["category"], os.environ["NVIDIA_TF32_OVERRIDE"]) == ("paddle_cuda", "0")
    write_reproducer(record, Settings("accuracy", **GPU), tmp_path / "repro.py", {})
    del os.environ["NVIDIA_TF32_OVERRIDE"]
    with pytest.raises(OSError, match="invalid configuration"):
        runpy.run_path(str(tmp_path / "repro.py"))
    assert os.environ["NVIDIA_TF32_OVERRIDE"] == "0"


@pytest.mark.parametrize(
    ("status", "faulted", "category"),
    [
        ("CUDNN_STATUS_EXECUTION_FAILED", True, "paddle_cuda"),
        ("CUDNN_STATUS_BAD_PARAM", False, "paddle_error"),
        ("CUDNN_STATUS_ALLOC_FAILED", False, "oom"),
    ],
)
def test_a_librarys_error_is_fatal_only_if_the_device_says_so(monkeypatch, status, faulted, category):
    monkeypatch.setattr(paddle, "sin", raising(f"(External) CUDNN error, {status}."))
    if faulted:
        plant_device_check(monkeypatch, raising("(External) CUDA error(719), unspecified launch failure."))
    assert check(SIN, "paddle_only", **GPU).category == category


@pytest.mark.parametrize("paddle_rejects", [False, True])
def test_an_assertion_in_torchs_kernel_is_not_blamed_on_paddle(monkeypatch, paddle_rejects):
    monkeypatch.setattr(ReferenceRunner, "forward", raising("CUDA error: device-side assert triggered"))
    if paddle_rejects:
        monkeypatch.setattr(paddle, "sin", raising("(InvalidArgument) index out of range"))
    verdict = check(SIN, **GPU)
    assert verdict.category == "torch_error"
    assert _poisons(verdict)


def test_a_reference_that_its_device_cannot_run_is_run_on_the_cpu():
    verdict = check(SIN, reference_device="meta")
    assert (verdict.category, verdict.figures["torch_ran_on"]) == ("pass", "cpu")


def test_each_framework_frees_a_large_pool_before_the_other_runs(monkeypatch):
    freed = []
    for name, pool, reserved in (("paddle", paddle.device.cuda, 1 << 30), ("torch", torch.cuda, 1 << 20)):
        monkeypatch.setattr(pool, "memory_reserved", lambda reserved=reserved: reserved)
        monkeypatch.setattr(pool, "empty_cache", lambda name=name: freed.append(name))
    check(SIN, device="gpu", reference_device="meta")
    assert set(freed) == {"paddle"}


def test_the_check_for_cuda_errors_is_not_timed(monkeypatch):
    checks = []
    plant_device_check(monkeypatch, lambda: checks.append(1))
    monkeypatch.setattr(paddle.device, "synchronize", lambda: None)
    monkeypatch.setattr(timed, "time", SimpleNamespace(perf_counter=lambda: len(checks)))
    assert check(SIN, "performance", **GPU).figures["timing"]["paddle"] == {"forward": 0, "backward": 0}
    assert checks


def test_a_flag_cannot_bring_cinn_into_plain_static_mode(monkeypatch):
    monkeypatch.setattr(paddle.base.framework, "in_cinn_mode", lambda: True)
    with pytest.raises(UsageError, match="FLAGS_use_cinn"):
        Checker(Settings("static_vs_dygraph"))


def test_a_cpu_build_of_torch_serves_without_being_asked(monkeypatch):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    assert check(SIN, device="gpu").category == "pass"
