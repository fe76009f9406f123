import os
import signal
from pathlib import Path

import pytest

from apitest.core.errors import UsageError
from apitest.settings import Settings
from apitest.sweep.pool import Pool
from apitest.sweep.resources import Resources
from apitest.workers.link import OUTPUT_LIMIT
from tests.sweep.support import descendants, is_alive, mixed_cases

SETTINGS = Settings("paddle_only")


@pytest.fixture
def pool():
    with Pool(SETTINGS, Resources(workers=2)) as pool:
        yield pool


def test_records_come_in_order_and_a_crash_costs_one_case(pool):
    cases = mixed_cases(300)
    assert [(r["config"], r["category"]) for r in pool.check(cases)] == list(cases.items())


def test_a_crash_is_classed_as_its_runner_says(pool):
    stages = ["static backward", "torch forward", "kernel forward"]
    blamed = ["paddle_crash", "torch_error", "kernel_error"]
    lines = [f'do.crash(stage="{s}", crashed="{c}", profile="nan")' for s, c in zip(stages, blamed)]
    found = list(pool.check([*lines, "do.leave(3)"]))
    assert [r["category"] for r in found] == ["paddle_crash", "torch_error", "kernel_error", "paddle_crash"]
    assert [r["stage"] for r in found] == [*stages, "dygraph forward"]
    assert [r["findings"][0]["symptom"] for r in found] == ["SIGSEGV"] * 3 + ["exit(3)"]
    assert found[0]["findings"][0]["profile"] == "nan"
    assert found[0]["runners"] == {"static": "SIGSEGV"}
    assert "last words" in found[0]["output"]
    assert not list(Path().iterdir())


def test_a_crash_handler_that_deadlocks_is_a_crash_and_not_a_timeout(pool):
    record = next(pool.check(["do.crash_and_deadlock()"]))
    assert (record["category"], record["findings"][0]["symptom"]) == ("paddle_crash", "SIGABRT")


def test_a_case_is_not_blamed_for_the_damage_that_an_earlier_one_did():
    with Pool(SETTINGS, Resources(workers=1)) as pool:
        *_, victim = pool.check(["first()", "do.corrupt()", "innocent()"])
    assert victim["category"] == "pass"
    assert victim["figures"]["nth"] == 1
    assert victim["unconfirmed"][0]["category"] == "paddle_crash"


@pytest.mark.parametrize("line", ['do.crash_once("seen")', "do.crash_when_warm()"])
def test_a_crash_that_is_the_lines_own_never_ends_as_a_pass(line):
    earlier = [] if "once" in line else ["first()"]
    with Pool(SETTINGS, Resources(workers=1)) as pool:
        *_, record = pool.check([*earlier, line])
    assert record["category"] == "paddle_crash"


def test_confirmation_can_be_turned_off():
    with Pool(SETTINGS, Resources(workers=1, confirm_crashes=False)) as pool:
        assert [r["category"] for r in pool.check(["do.corrupt()", "next()"])] == ["pass", "paddle_crash"]


def test_a_hang_in_c_code_is_a_timeout_with_its_stage():
    with Pool(SETTINGS, Resources(workers=1, timeout=1)) as pool:
        hung, after = pool.check(['do.hang("pid", stage="torch backward")', "after()"])
        assert not is_alive(int(Path("pid").read_text()))
    assert (hung["category"], hung["stage"], after["category"]) == ("timeout", "torch backward", "pass")


def test_each_rerun_of_the_comparator_has_the_time_limit_to_itself():
    with Pool(SETTINGS, Resources(workers=2, timeout=1.5)) as pool:
        records = pool.check(["do.rerun(20, 0.1)", "do.rerun(1, 60)"])
        assert [record["category"] for record in records] == ["pass", "timeout"]


def test_a_kill_from_outside_is_never_a_verdict(pool):
    lines = [f'do.killed_once("{name}", "{name}")' for name in ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP")]
    assert [(r["category"], "unconfirmed" in r) for r in pool.check(lines)] == [("pass", False)] * 4
    with pytest.raises(UsageError, match="SIGTERM.*no verdict"):
        list(pool.check(['do.killed("SIGTERM")']))


def test_the_process_that_forks_workers_is_replaced(pool):
    worker = next(pool.check(["first()"]))["figures"]["pid"]
    (template,) = [pid for pid in descendants(os.getpid()) if worker in descendants(pid)]
    os.kill(template, signal.SIGKILL)
    assert [r["category"] for r in pool.check(["do.crash()", "second()"])] == ["paddle_crash", "pass"]


def test_only_a_failing_case_keeps_what_it_printed_and_only_so_much():
    with Pool(SETTINGS, Resources(workers=1)) as pool:
        quiet, failing, flood = pool.check(
            ['do.say("earlier")', 'do.say("mine", 1, "paddle_error")', 'do.say("x", 5000000, "paddle_error")']
        )
    assert "output" not in quiet
    assert failing["output"] == "mine\nto stderr"
    assert len(flood["output"]) < OUTPUT_LIMIT + 100 and flood["output"].endswith("to stderr")


def test_work_behind_a_slow_case_goes_to_another_worker(pool):
    # The slow case ends only once the case just behind it in the same batch has run.
    lines = [*(f"quick({n})" for n in range(500)), 'do.wait("behind")', 'do.touch("behind")']
    assert {record["category"] for record in pool.check([*lines, *(f"more({n})" for n in range(500))])} == {
        "pass"
    }


def test_workers_stay_warm_and_no_more_start_than_there_are_cases():
    before = set(descendants(os.getpid()))
    with Pool(SETTINGS, Resources(workers=8)) as pool:
        assert len({next(pool.check([f"case({n})"]))["figures"]["pid"] for n in range(5)}) == 1
        started = set(descendants(os.getpid())) - before
        assert len(started) == 2
    assert not any(map(is_alive, started))


def test_a_caller_may_stop_early_and_ask_again():
    with Pool(SETTINGS, Resources(workers=1, timeout=1e6)) as pool:
        for record in pool.check(["first()", "second()", "do.hang()", *(f"dropped({n})" for n in range(50))]):
            if record["config"] == "second()":
                break
        assert [r["config"] for r in pool.check(["a()", "b()", "a()"])] == ["a()", "b()", "a()"]


def test_closing_leaks_no_descriptor():
    def cycle() -> int:
        with Pool(SETTINGS, Resources(workers=2)) as pool:
            list(pool.check(["do.crash()", "fine()"]))
        return len(list(Path("/proc/self/fd").iterdir()))

    assert cycle() >= cycle()


@pytest.mark.parametrize(
    ("mode", "megabytes", "replaced"),
    [("static_vs_dygraph", 150, True), ("static_vs_dygraph", 1, False), ("paddle_only", 150, False)],
)
def test_workers_of_a_mode_that_leaks_are_replaced_when_they_have_grown(mode, megabytes, replaced):
    with Pool(Settings(mode), Resources(workers=1)) as pool:
        found = list(pool.check([f"do.leak({megabytes})", *(f"case({number})" for number in range(50))]))
    assert {record["category"] for record in found} == {"pass"}
    assert (len({record["figures"]["pid"] for record in found}) > 1) == replaced


def test_a_new_worker_has_the_libraries_that_earlier_ones_needed():
    lines = [f'do.need("{library}", {n})' for library in ("networkx", "wave") for n in range(2)]
    with Pool(SETTINGS, Resources(workers=1, confirm_crashes=False)) as pool:
        figures = [record["figures"] for record in pool.check(lines)]
    assert len({one["pid"] for one in figures}) == 4
    # Only listed libraries are known to be safe before a fork.
    assert [one["was_imported"] for one in figures] == [False, True, False, False]


@pytest.mark.parametrize("source", ["", "raise ImportError('broken')"])
def test_only_the_process_that_forks_imports_torch(tmp_path, monkeypatch, source):
    (tmp_path / "torch.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with Pool(SETTINGS, Resources(workers=1, confirm_crashes=False)) as pool:
        first, record = pool.check(["first()", 'do.need("torch")'])
    assert first["category"] == "pass"
    if source:
        assert "ImportError: broken" in record["output"]
    else:
        assert (record["category"], record["figures"]["was_imported"]) == ("pass", True)


@pytest.mark.parametrize("fault", ["crash", "hang"])
def test_a_fault_in_the_warm_up_costs_no_case(monkeypatch, fault):
    monkeypatch.setenv("PLANTED_IN_WARM_UP", fault)
    cases = mixed_cases(50)
    with Pool(SETTINGS, Resources(workers=1)) as pool:
        assert [(r["config"], r["category"]) for r in pool.check(cases)] == list(cases.items())
