from importlib import metadata

import pytest

from apitest.cli.main import main
from apitest.doctor import trials
from apitest.doctor.clashes import clash_report
from apitest.doctor.machine import cinn_status
from apitest.modes import MODES


def doctor(*modes):
    return main(["doctor", "--device", "cpu", *(f"--mode={mode}" for mode in modes)])


def test_every_mode_has_a_fault():
    assert set(MODES) - set(trials.FAULTS) == {"record", "kernel_warm"}


def test_faults_are_caught_and_cinn_is_not_claimed(capsys):
    assert doctor("cinn_vs_dygraph", "kernel") == 0
    printed = capsys.readouterr().out
    assert printed.count(" caught ") == 2
    assert "CINN does not compile: " in printed


def test_a_missed_fault_fails(monkeypatch, capsys):
    passed = {"category": "pass"}
    monkeypatch.setattr(trials, "_run", lambda *args: ({}, passed, passed))
    assert doctor("layout") == 1
    assert "MISSED" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("module", "mode", "advice"),
    [("paddle", "layout", "install paddlepaddle"), ("torch", "kernel", "install torch")],
)
def test_it_says_what_to_install(monkeypatch, tmp_path, capsys, module, mode, advice):
    (tmp_path / f"{module}.py").write_text("raise ModuleNotFoundError('absent', name=__name__)")
    monkeypatch.syspath_prepend(tmp_path)
    assert doctor(mode) == 2
    assert advice in capsys.readouterr().out


def test_a_paddle_that_cannot_be_imported_is_not_to_be_overwritten(monkeypatch, tmp_path, capsys):
    (tmp_path / "paddle.py").write_text("raise ImportError('libcudnn.so.9: no such file')")
    monkeypatch.syspath_prepend(tmp_path)
    assert doctor("layout") == 2
    printed = capsys.readouterr().out
    assert "libcudnn.so.9" in printed and "pip install" not in printed


def install(site, name, version, files, requires=()):
    info = site / f"{name.replace('-', '_')}-{version}.dist-info"
    info.mkdir(parents=True)
    fields = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {each}" for each in requires)]
    (info / "METADATA").write_text("\n".join(fields))
    (info / "RECORD").write_text("".join(f"{file},,\n" for file in files))
    for file in files:
        (site / file).parent.mkdir(parents=True, exist_ok=True)
        (site / file).touch()


def report(*sites):
    return clash_report(metadata.distributions(path=list(map(str, sites))))


SHARED_BY_ALL = ["nvidia/__init__.py", "nvidia/__pycache__/__init__.cpython-311.pyc"]
CUDNN = [*SHARED_BY_ALL, "nvidia/cudnn/lib/libcudnn.so.9"]


def install_gpu_paddle(site):
    pins = ['nvidia-cudnn-cu12==9.5.1.17; platform_system == "Linux"', "nvidia_cublas_cu12 (==12.6.4.1)"]
    install(site, "paddlepaddle-gpu", "3.3.1", ["paddle/base/libpaddle.so"], pins)
    install(site, "nvidia_cudnn_cu12", "9.5.1.17", CUDNN)
    install(site, "nvidia-cublas-cu12", "12.6.4.1", [*SHARED_BY_ALL, "nvidia/cublas/lib/libcublas.so.12"])


def install_cuda_torch(site):
    install(site, "torch", "2.13.0", ["torch/version.py"], ["nvidia-cudnn-cu13==9.20.0.48"])
    install(site, "nvidia-cudnn-cu13", "9.20.0.48", CUDNN)
    install(site, "nvidia-cublas", "13.1.0.3", ["nvidia/cu13/lib/libcublas.so.13"])


def test_libraries_that_overwrote_paddles_are_found_with_their_repair(tmp_path):
    install_gpu_paddle(tmp_path)
    install_cuda_torch(tmp_path)
    assert report(tmp_path)[1:] == [
        "  nvidia-cudnn-cu12 9.5.1.17 and nvidia-cudnn-cu13 9.20.0.48 share 1 file, "
        f"such as {tmp_path}/nvidia/cudnn/lib/libcudnn.so.9",
        "To give Paddle its own libraries back:",
        "  pip uninstall --yes nvidia-cudnn-cu13 torch",
        "  pip install --force-reinstall --no-deps nvidia-cudnn-cu12==9.5.1.17",
        "  pip install torch --index-url https://download.pytorch.org/whl/cpu",
    ]


def test_packages_in_other_folders_or_seen_twice_do_not_clash(tmp_path):
    install_gpu_paddle(tmp_path / "one")
    install_cuda_torch(tmp_path / "other")
    assert report(tmp_path / "one", tmp_path / "other", tmp_path / "one") == []


def test_no_library_is_chosen_for_a_paddle_that_names_none(tmp_path):
    install(tmp_path, "nvidia-cudnn-cu12", "9.5.1.17", CUDNN)
    install_cuda_torch(tmp_path)
    assert report(tmp_path)[-1] == "  pip uninstall --yes nvidia-cudnn-cu12 nvidia-cudnn-cu13"


def test_two_builds_of_paddle_fail_the_doctor(monkeypatch, tmp_path, capsys):
    for name in ("paddlepaddle", "paddlepaddle-gpu"):
        install(tmp_path, name, "3.0.0", ["libs/libpaddle.so"])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(
        trials, "_run", lambda *args: ({}, {"category": "pass"}, {"category": "paddle_accuracy"})
    )
    assert doctor("layout") == 1
    printed = capsys.readouterr().out
    assert " caught " in printed and "pip uninstall --yes paddlepaddle-gpu paddlepaddle\n" in printed


@pytest.mark.parametrize(("kernels", "start"), [(2, "compiles"), (0, "does not compile")])
def test_only_a_kernel_proves_cinn(kernels, start):
    diagnosis = trials.Diagnosis("caught", "", {"cinn": "available"}, {"figures": {"cinn_kernels": kernels}})
    assert cinn_status(diagnosis).startswith(start)
