"""Write the script that `repro` gives for each of Paddle's listed bugs, and run it without apitest.

    python benchmarks/known_scripts.py DIRECTORY [ID...]

Where an example also shows another cause, the script is for the listed one. Each script runs in a fork of a
process that has imported only numpy and Paddle, and must fail as its example did.
On a CPU with AVX-512, the causes whose ids end in `without-avx512` are left out.
"""

import argparse
import os
import signal
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from apitest.config.files import Line
from apitest.core.errors import UsageError
from apitest.settings import Settings
from apitest.sweep.known_file import load_causes
from apitest.sweep.pool import Pool
from apitest.sweep.resources import Resources
from apitest.sweep.severity import failing_findings
from apitest.triage.fatal import can_fork
from apitest.triage.repro import write_reproducer
from apitest.triage.repro.verify import doubt_about_run

KNOWN = Path(__file__).parents[1] / "api_configs/known/paddle-3.3.1-cpu.yaml"
TIMEOUT = 10
LONGER_TIMEOUTS = {"graph-sampler-node-unchecked": 60}
"""This example fills gigabytes before it ends, which under the usual limit would pass for a hang."""
FORKING_RUNNER = """
import os, runpy, signal, sys, traceback
sys.modules["apitest"] = sys.modules["torch"] = None
import numpy, paddle

while script := sys.stdin.readline().strip():
    if not (child := os.fork()):
        output = os.open(script + ".out", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        os.dup2(output, 1)
        os.dup2(output, 2)
        signal.alarm(20)
        try:
            runpy.run_path(script, run_name="__main__")
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


def with_own_findings(record, cause, settings):
    findings = [
        found
        for found in failing_findings(record)
        if any(matcher.matches(record["config"], found, settings.invalid) for matcher in cause.matchers)
    ]
    return record | {"findings": findings}


def doubt_about_script(record, settings, versions, script, runner):
    """None if the short script, or else the thorough one, fails as the record did."""
    if not record["findings"]:
        return "The example did not show it"
    for thorough in (False, True):
        try:
            write_reproducer(record, settings, script, versions, thorough)
        except UsageError as error:
            return f"No script: {str(error).partition('. To see')[0]}"
        print(script, file=runner.stdin, flush=True)
        status = int(runner.stdout.readline())
        if status == -signal.SIGALRM:
            return "The script did not finish"
        output = Path(f"{script}.out").read_text(errors="replace")
        if (doubt := doubt_about_run(status, output, record)) is None:
            break
    return doubt


def load_frameworks():
    """Once, for all the forks that write scripts. A process that has threads would not be forked."""
    os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    from apitest.modes.checker import Checker

    Checker(Settings("accuracy")).check(Line('paddle.exp(Tensor([2],"float32"))', "warm-up", 1))
    assert can_fork()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("ids", nargs="*")
    args = parser.parse_args()
    args.directory.mkdir(parents=True, exist_ok=True)
    bugs = [cause for cause in load_causes(str(KNOWN)) if cause.reportable]
    bugs = [cause for cause in bugs if not args.ids or cause.id in args.ids]
    if "avx512f" in Path("/proc/cpuinfo").read_text():
        bugs = [cause for cause in bugs if not cause.id.endswith("without-avx512")]
    by_settings = defaultdict(list)
    for cause in bugs:
        by_settings[cause.example_settings(), LONGER_TIMEOUTS.get(cause.id, TIMEOUT)].append(cause)

    command = [sys.executable, "-c", FORKING_RUNNER]
    runner = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    load_frameworks()

    right = 0
    for (settings, timeout), causes in by_settings.items():
        with Pool(settings, Resources(workers=1, timeout=timeout)) as pool:
            records = list(pool.check([cause.example for cause in causes]))
            versions = pool.describe()["versions"]
        for cause, record in zip(causes, records):
            script = args.directory.absolute() / f"{cause.id}.py"
            own = with_own_findings(record, cause, settings)
            if doubt := doubt_about_script(own, pool.settings, versions, script, runner):
                print(f"{cause.id}: {doubt}", flush=True)
            else:
                right += 1
    runner.communicate()
    print(f"{right} of {len(bugs)} scripts fail as their examples do")
    return int(right < len(bugs))


if __name__ == "__main__":
    sys.exit(main())
