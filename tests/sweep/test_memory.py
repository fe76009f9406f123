from itertools import combinations

import pytest

from apitest.settings import Settings
from apitest.sweep.pool import Pool
from apitest.sweep.resources import Resources
from apitest.workers import machine
from apitest.workers.estimate import BASE_SECONDS, estimate, time_limit
from apitest.workers.machine import GB

SETTINGS = Settings("accuracy")


def need_of(tensor: str, **changes):
    return estimate(f"paddle.abs({tensor})", Settings("accuracy", **changes))


def test_the_estimate_follows_size_dtype_and_backward():
    plain = need_of('Tensor([1024, 1048576],"float32")')
    assert 8 * GB < plain.least_host < plain.host
    assert need_of("Tensor(paddle.Size([1024,1048576]), 'float32')") == plain
    assert need_of('Tensor((1024, 1048576), "float32")') == plain
    assert need_of('Tensor([1024, 1048576],"float32")', backward=False).least_host == 8 * GB
    assert need_of('Tensor([1024, 1048576],"bfloat16")', backward=False).least_host == 6 * GB
    assert need_of('Tensor([1024, 1048576],"float32")', backward=False, device="gpu").least_device == 4 * GB
    assert need_of('Tensor([2],"int8",strides=[10000000000])').least_host > 9 * GB
    assert time_limit(need_of('Tensor([2],"float32")'), SETTINGS) == BASE_SECONDS
    assert time_limit(plain, SETTINGS) > 10 * BASE_SECONDS


def test_the_second_order_needs_more_but_is_not_refused_sooner():
    first, second = (need_of('Tensor([1024, 1048576],"float32")', order=order) for order in (1, 2))
    assert (second.host, second.least_host) == (3 * first.host, first.least_host)


def test_the_parameters_of_a_layer_count(monkeypatch):
    monkeypatch.delenv("APITEST_CHECKER")

    def table(rows):
        return f'paddle.nn.Embedding({rows}, 256)(Tensor([2],"int64"))'

    # Of 16 MB and of 128 MB. The first is over one worker's share, and the second cannot fit at all.
    program = f"{table(2**17)}.tanh()"
    with Pool(Settings("paddle_only"), Resources(workers=6, memory=0.3)) as pool:
        alone, *refused = pool.check([table(2**14), table(2**17), program])
    assert alone["category"] == "pass"
    assert [(record["category"], record["stage"]) for record in refused] == [("oom", "admission")] * 2


def test_what_can_never_fit_is_refused_with_both_figures():
    absurd = ", ".join(["9" * 18] * 30)
    with Pool(SETTINGS, Resources(memory=1)) as pool:
        found = list(pool.check([f'do.crash(Tensor([{size}],"int8"))' for size in (1 << 31, absurd)]))
    assert [(record["category"], record["stage"]) for record in found] == [("oom", "admission")] * 2
    assert "4.0 GB" in found[0]["message"] and "1.0 GB" in found[0]["message"]


def test_a_big_case_runs_alone():
    big = [f'do.span(0.05, Tensor([{300_000_000 + n}],"int8"))' for n in range(2)]
    with Pool(SETTINGS, Resources(workers=3, memory=1)) as pool:
        found = list(pool.check([*big, *(f"do.span(0.02, {n})" for n in range(20))]))
    for one, other in combinations(found, 2):
        (start, end), (other_start, other_end) = one["figures"]["span"], other["figures"]["span"]
        assert one["config"] not in big or end <= other_start or other_end <= start


def test_out_of_memory_is_tried_again_in_a_fresh_worker_and_allocations_have_a_ceiling():
    with Pool(SETTINGS, Resources(workers=2, memory=0.5)) as pool:
        once, always, modest = pool.check(
            ['do.fail_once("seen", "oom")', "do.allocate(900)", "do.allocate(20)"]
        )
    assert (once["category"], once["figures"]["nth"], once["unconfirmed"][0]["category"]) == (
        "pass",
        1,
        "oom",
    )
    assert (always["category"], modest["category"]) == ("oom", "pass")


def test_the_guard_stops_a_worker_when_the_machine_runs_short(monkeypatch):
    with Pool(SETTINGS, Resources(workers=2, memory=0.25)) as pool:
        monkeypatch.setattr(machine, "available_memory", lambda: 0)
        greedy, modest = pool.check(["do.hoard(160)", "modest()"])
    assert (greedy["category"], greedy["stage"], modest["category"]) == ("oom", "dygraph forward", "pass")
    assert "the machine had 0.0 GB left" in greedy["message"]


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/job/step",
            {
                "job/step/memory.max": "max",
                "job/memory.max": 300 << 20,
                "job/memory.current": 250 << 20,
                "job/memory.stat": f"anon 1\ninactive_file {50 << 20}",
                "job/cpu.max": "50000 100000",
            },
        ),
        (
            "4:memory:/job\n2:cpu,cpuacct:/",
            {
                "memory/job/memory.limit_in_bytes": 300 << 20,
                "memory/job/memory.usage_in_bytes": 200 << 20,
                "cpu,cpuacct/cpu.cfs_quota_us": 100000,
                "cpu,cpuacct/cpu.cfs_period_us": 100000,
            },
        ),
    ],
    ids=["v2", "v1"],
)
def test_cgroup_limits_count(membership, files, monkeypatch, tmp_path):
    for name, content in {**files, "membership": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(machine, "_memory_limits", machine._memory_limits.__wrapped__)
    assert (machine.available_memory(), machine.cores()) == (100 << 20, 1)
