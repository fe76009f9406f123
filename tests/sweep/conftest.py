import pytest

from tests.sweep.support import HERE, ROOT


@pytest.fixture(autouse=True)
def planted_checker(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(HERE)
    monkeypatch.syspath_prepend(ROOT)
    monkeypatch.setenv("PYTHONPATH", f"{ROOT}:{HERE}")
    monkeypatch.setenv("APITEST_CHECKER", "planted:Checker")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    # Paddle sets it when another test imports it here, and it would show in every replay command.
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
