from apitest.cli.main import main
from apitest.triage.logs import open_run
from tests.triage.runs import call


def test_a_folder_of_errors_is_read(tmp_path):
    (tmp_path / "error_log.log").write_text(
        f"2025-02-25 19:01:13.801288 test begin: {call('sin')}\n\n"
        f"[accuracy error] backward {call('sin')} \nArrays are not equal\n"
        f"[Worker 3] Processing Task 6: {call('cos')}\n[cuda error] {call('cos')} \n"
        f"[torch error] {call('erf')}\n"
        f"2025-02-25 19:01:14.1 test begin: {call('tan')}\nFatalError: `Segmentation fault` is detected\n"
    )
    (tmp_path / "error_config.txt").write_text(f"{call('sin')}\n{call('exp')}\n")
    results = {result.config: result for result in open_run(tmp_path).results()}
    assert {config: result.category for config, result in results.items()} == {
        call("sin"): "paddle_accuracy",
        call("cos"): "paddle_cuda",
        call("erf"): "torch_error",
        call("tan"): "paddle_crash",
        call("exp"): "paddle_error",
    }
    assert main(["triage", str(tmp_path)]) == 0
    assert "Arrays are not equal" in (tmp_path / "report.html").read_text()
    assert main(["triage", str(tmp_path), "--json", str(tmp_path / "error_log.log")]) == 2
