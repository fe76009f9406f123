"""Real worker processes, on GPUs that are only described: NVML's library calls are replaced."""

import math
import os
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pynvml
import pytest

from apitest.config.files import Line
from apitest.core.errors import UsageError
from apitest.modes import MODES
from apitest.settings import Settings
from apitest.sweep.pool import Pool
from apitest.sweep.resources import Resources
from apitest.workers import devices, sanitizer
from apitest.workers.capacity import Capacity
from apitest.workers.machine import GB
from tests.sweep.support import options, records, run

SETTINGS = Settings("paddle_only", "gpu")
MEMORY = [GB, GB, 4 * GB, GB]


@pytest.fixture(autouse=True)
def four_gpus(monkeypatch, planted_checker, tmp_path):
    monkeypatch.setattr(devices, "_DEVICE_NODES", tmp_path)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    calls = {
        "nvmlInit": lambda: None,
        "nvmlShutdown": lambda: None,
        "nvmlDeviceGetCount": lambda: len(MEMORY),
        "nvmlDeviceGetHandleByIndex": lambda index: index,
        "nvmlDeviceGetName": lambda handle: "Described",
        "nvmlDeviceGetUUID": lambda handle: f"GPU-{handle}abc",
        "nvmlDeviceGetMemoryInfo": lambda handle: SimpleNamespace(total=MEMORY[handle], free=MEMORY[handle]),
    }
    for name, call in calls.items():
        monkeypatch.setattr(pynvml, name, call)


def bindings(wanted):
    return [gpu.environment["CUDA_VISIBLE_DEVICES"] for gpu in devices.select_gpus(wanted)]


def test_gpus_are_counted_within_those_already_visible(monkeypatch):
    assert bindings(None) == ["GPU-0abc", "GPU-1abc", "GPU-2abc", "GPU-3abc"]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3, GPU-2a,-1,0")
    assert bindings(None) == ["3", "GPU-2a"]
    assert bindings((1,)) == ["GPU-2a"]
    assert devices.select_gpus((1,))[0].memory == 4 * GB
    with pytest.raises(UsageError, match="no GPU 2.*count as 0, 1"):
        bindings((0, 2))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(UsageError, match="No GPU was found"):
        bindings((0,))


def test_a_number_names_no_known_gpu_among_different_models(monkeypatch):
    monkeypatch.setattr(pynvml, "nvmlDeviceGetName", lambda handle: f"Model {handle}")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2")
    monkeypatch.delenv("CUDA_DEVICE_ORDER", raising=False)
    assert devices.select_gpus(None)[0].memory == math.inf
    monkeypatch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
    (gpu,) = devices.select_gpus(None)
    assert (gpu.memory, gpu.environment["FLAGS_selected_gpus"]) == (4 * GB, "0")


def test_a_worker_whose_reference_uses_a_gpu_is_not_forked():
    with Pool(Settings("accuracy", reference_device="gpu"), Resources(workers=1)) as pool:
        pid = next(pool.check(["case()"]))["figures"]["pid"]
        assert f"PPid:\t{os.getpid()}\n" in Path(f"/proc/{pid}/status").read_text()


def test_the_sanitizers_own_failure_does_not_hide_a_report():
    own = "========= Internal Sanitizer Error: it didn't track the launch.\n=========\n"
    assert sanitizer.OWN_FAILURE in sanitizer.first_report(own)
    assert sanitizer.first_report(own + "========= Invalid read\n") == "compute-sanitizer: Invalid read"


def test_named_gpus_need_no_nvml(monkeypatch):
    monkeypatch.setitem(sys.modules, "pynvml", None)
    assert run("--device", "gpu", "--gpus", "5", *options("case()")) == 0
    assert records()["case()"]["figures"]["gpu"] == "5"
    assert devices.default_device("cinn_vs_dygraph", Resources()) == "cpu"


def fails_with(code):
    def call(*_):
        raise pynvml.NVMLError(code)

    return call


@pytest.mark.parametrize(
    ("call", "code", "has_node"),
    [
        ("nvmlInit", pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH, False),
        ("nvmlInit", pynvml.NVML_ERROR_DRIVER_NOT_LOADED, False),
        ("nvmlInit", pynvml.NVML_ERROR_LIBRARY_NOT_FOUND, True),
        ("nvmlDeviceGetHandleByIndex", pynvml.NVML_ERROR_NO_PERMISSION, False),
    ],
)
def test_a_gpu_that_cannot_be_reached_is_no_reason_to_use_the_cpu(call, code, has_node, monkeypatch, capsys):
    monkeypatch.setattr(devices, "is_cpu_build", lambda framework: False)
    monkeypatch.setattr(pynvml, call, fails_with(code))
    if has_node:
        Path("nvidia0").touch()
    assert run(*options("case()")) == 2
    assert "seems to have a GPU" in capsys.readouterr().err
    assert run("--device", "cpu", *options("case()")) == 0
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert devices.default_device("accuracy", Resources()) == "cpu"


def test_a_machine_with_no_gpu_uses_its_cpu(monkeypatch):
    monkeypatch.setattr(pynvml, "nvmlInit", fails_with(pynvml.NVML_ERROR_LIBRARY_NOT_FOUND))
    assert devices.default_device("cinn_vs_dygraph", Resources()) == "cpu"


def test_an_xpu_op_that_paddle_ran_on_the_cpu_is_unsupported():
    logged = "missing XPU kernel: erfinv, expected_kernel_key:(XPU, ALL, float32), fallbacking to CPU one!"
    with Pool(Settings("paddle_only", "xpu")) as pool:
        fell_back, sound = pool.check([f'do.say("{logged}")', 'do.say("something else")'])
    assert (fell_back["category"], sound["category"]) == ("unsupported", "pass")


@pytest.mark.parametrize(("cuda", "device"), [("'False'", "cpu"), ("'12.6'", "gpu")])
def test_the_default_device_follows_the_build_except_for_cinn(cuda, device, monkeypatch, tmp_path):
    (tmp_path / "paddle/version").mkdir(parents=True)
    (tmp_path / "paddle/__init__.py").touch()
    (tmp_path / "paddle/version/__init__.py").write_text(f"cuda_version     = {cuda}\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "paddle", raising=False)
    assert devices.default_device("accuracy", Resources()) == device
    assert devices.default_device("cinn_vs_dygraph", Resources()) == "gpu"


def test_an_exclusive_mode_has_one_worker_a_device(monkeypatch):
    resources = Resources(gpus=(0, 1), workers_per_gpu=3)
    assert len(Capacity(SETTINGS, resources).workers) == 6
    monkeypatch.setitem(MODES, "paddle_only", replace(MODES["paddle_only"], exclusive=True))
    assert [worker.gpu.index for worker in Capacity(SETTINGS, resources).workers] == [0, 1]
    assert len(Capacity(Settings("paddle_only"), Resources(workers=4)).workers) == 1


def test_workers_are_bound_before_they_load_and_a_big_case_finds_its_gpu():
    with Pool(SETTINGS, Resources(gpus=(1, 2))) as pool:
        waiting, waking = pool.check(['do.wait("go")', 'do.touch("go")'])
        big, too_big = pool.check([f'case(Tensor([{size}],"int8"))' for size in (GB * 3 // 5, 4 * GB)])
    assert {waiting["figures"]["gpu"], waking["figures"]["gpu"]} == {"GPU-1abc", "GPU-2abc"}
    assert big["figures"]["gpu"] == "GPU-2abc"
    assert too_big["category"] == "oom"


def test_a_worker_is_replaced_after_a_cuda_error():
    with Pool(SETTINGS, Resources(gpus=(0,))) as pool:
        before, error, after = pool.check(["before()", 'do.fail("paddle_cuda")', "after()"])
    assert [record["category"] for record in (before, error, after)] == ["pass", "paddle_cuda", "pass"]
    assert len({record["figures"]["pid"] for record in (before, error, after)}) == 3


@pytest.mark.parametrize("symptom", ["paddle_cuda", "paddle_accuracy"])
def test_a_failing_gpu_is_retired_and_its_cases_are_not_blamed(symptom, monkeypatch):
    monkeypatch.setenv("PLANTED_BAD_GPU", f"GPU-1abc:{symptom}")
    notices = []
    with Pool(SETTINGS, Resources(gpus=(0, 1)), notices.append) as pool:

        def until_retired():
            for number in range(100_000):
                if notices:
                    return
                yield Line(f"do.span(0.005, {number})", "test", number)

        results = [result for results in pool.run(until_retired()) for result in results]
        real = next(pool.check(["do.fail()"]))
    assert {result.category for result in results} == {"pass"}
    assert sorted(int(r.config[15:-1]) for r in results) == list(range(len(results)))
    assert len(notices) == 1 and "GPU 1 is retired" in notices[0]
    assert real["category"] == "paddle_accuracy"


def test_a_failure_stands_when_its_gpu_is_sound():
    with Pool(SETTINGS, Resources(gpus=(0, 1))) as pool:
        found = pool.check(['do.fail_once("seen", "paddle_accuracy")', "do.fail()", "do.crash()"])
        assert [record["category"] for record in found] == [
            "paddle_accuracy",
            "paddle_accuracy",
            "paddle_crash",
        ]


def test_a_gpu_that_cannot_start_a_worker_is_left_out(monkeypatch, capsys):
    monkeypatch.setenv("PLANTED_DEAD_GPU", "GPU-0abc")
    assert run("--gpus", "0-1", *options("case()")) == 0
    assert "GPU 0 is retired" in capsys.readouterr().out
    monkeypatch.setenv("PLANTED_REFUSAL", "no CINN here")
    assert run("--gpus", "1-3", *options("case()")) == 2
    assert capsys.readouterr().err.endswith("apitest: no CINN here\n")


def test_a_sanitizer_report_goes_to_its_case(monkeypatch, tmp_path, capsys):
    program = tmp_path / "compute-sanitizer"
    program.write_text(
        '#!/bin/sh\necho "========= COMPUTE-SANITIZER"\nwhile [ "${1#--}" != "$1" ]; do shift 2; done\n"$@"\n'
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert run("--sanitizer", "--gpus", "0", "--workers", "1", *options("a()", "do.overrun()", "b()")) == 1
    found = records()
    assert [found[line]["category"] for line in ("a()", "do.overrun()", "b()")] == [
        "pass",
        "paddle_cuda",
        "pass",
    ]
    assert "Invalid __global__ read of size 4 bytes\n    at gather_kernel" in found["do.overrun()"]["message"]
    assert "--sanitizer --config 'do.overrun()'" in Path("log/failures.log").read_text()
    assert run("--gpus", "0", *options("a()")) == 2
    assert "--sanitizer is off" in capsys.readouterr().err
