import subprocess
import sys

import pytest

import apitest

pytest_plugins = ["pytester"]
SOUND = 'paddle.sin(Tensor([3],"float32"))'
CRASHING = 'paddle.sin(Tensor([3],"float32"), name="planted")'
PLUGIN = ("-p", "apitest.pytest_plugin")


@pytest.fixture
def crash_plugin(tmp_path):
    path = tmp_path / "crash.py"
    path.write_text("from apitest.doctor.faults import plant\nplant('paddle_only')\n")
    return str(path)


def test_a_crash_costs_one_line(crash_plugin):
    settings = apitest.Settings("paddle_only", plugins=(crash_plugin,))
    checked = apitest.check_lines([CRASHING, f" {SOUND}  # a comment"], settings)
    assert [(c.config, c.category, c.failed) for c in checked] == [
        (CRASHING, "paddle_crash", True),
        (SOUND, "pass", False),
    ]
    assert "SIGABRT" in checked[0].message


def test_a_file_is_swept(tmp_path):
    (tmp_path / "calls.txt").write_text(f"{SOUND}\npaddle.sin(\n")
    swept = apitest.sweep_files(tmp_path / "calls.txt", "paddle_only", log_dir=tmp_path / "log")
    assert (swept.categories, swept.failures) == ({"pass": 1, "config_parse": 1}, 1)
    assert [c.config for c in swept.results() if c.failed] == ["paddle.sin("]


def test_a_shipped_list_of_known_failures_is_found_by_name(tmp_path):
    (tmp_path / "calls.txt").write_text(SOUND)
    apitest.sweep_files(
        tmp_path / "calls.txt", "paddle_only", log_dir=tmp_path / "log", known="paddle-3.3.1-cpu"
    )
    assert (tmp_path / "log/api_config_pass.txt").read_text().strip() == SOUND


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: apitest.check_line(SOUND, "acuracy"), "no mode 'acuracy'"),
        (
            lambda: apitest.check_line(SOUND, apitest.Settings("accuracy", values="edge")),
            "ordinary, all or invalid",
        ),
        (lambda: apitest.check_line("# nothing"), "one config line, not 0"),
        (lambda: apitest.check_lines(SOUND), "takes a list"),
        (lambda: apitest.sweep_files("absent.txt"), "no such file"),
    ],
)
def test_bad_arguments_are_named(call, words):
    with pytest.raises(apitest.UsageError, match=words):
        call()


def test_importing_is_light():
    script = (
        "import sys, apitest.pytest_plugin\n"
        "print(sorted(name for name in sys.modules if name.startswith(('apitest', 'numpy'))))\n"
        "import apitest; apitest.check_line\n"
        "import apitest.sweep.sweep, apitest.sweep.status, apitest.sweep.known\n"
        "print({'paddle', 'torch', 'numpy'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.splitlines() == [
        "['apitest', 'apitest.core', 'apitest.core.version', 'apitest.pytest_plugin']",
        "set()",
    ]


def test_pytest_gets_one_test_a_line(pytester, crash_plugin):
    pytester.makefile(".txt", calls=f"# calls\n{SOUND}\n{CRASHING}\npaddle.absent()\npaddle.cos()\n")
    pytester.makefile(".yaml", known="version: 1\nknown:\n  - {api: cos, reason: No input.}\n")
    options = f"--apitest-options=--plugin {crash_plugin} --known known.yaml"
    result = pytester.runpytest(*PLUGIN, "--apitest=paddle_only", options, "calls.txt")
    result.assert_outcomes(passed=1, failed=1, skipped=1, xfailed=1)
    result.stdout.fnmatch_lines(["*SIGABRT*", "FAILED calls.txt::3-paddle.sin*"])


def test_pytest_collects_nothing_unless_asked(pytester):
    pytester.makefile(".txt", calls=SOUND, requirements="numpy")
    pytester.makeini("[pytest]\napitest_files = call*.txt\n")
    assert pytester.inline_genitems(*PLUGIN, "calls.txt")[0] == []
    assert [item.name for item in pytester.inline_genitems(*PLUGIN, "--apitest=layout")[0]] == [
        "1-paddle.sin"
    ]
    refused = pytester.runpytest(*PLUGIN, "--apitest=acuracy")
    assert refused.ret == pytest.ExitCode.USAGE_ERROR
    assert "invalid choice" in refused.stderr.str()
