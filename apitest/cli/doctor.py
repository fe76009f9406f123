"""Report versions and devices, and show that each mode catches a planted fault."""

from argparse import ArgumentParser, Namespace
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from apitest.cli import values
from apitest.core.errors import UsageError
from apitest.doctor.clashes import clash_report
from apitest.doctor.machine import cinn_status, facts
from apitest.doctor.trials import FAULTS, diagnose
from apitest.workers.resources import Resources


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--mode", action="append", choices=FAULTS, metavar="MODE", help="try only this mode (repeatable)")
    add("--device", type=values.device, metavar="NAME", help="default: each mode's own default")
    add("--gpu", type=values.natural, metavar="N", help="the device's number (default: the first)")


def run(args: Namespace) -> int:
    for name, fact in facts().items():
        print(f"{name:<9}{fact}")
    if clashes := clash_report(metadata.distributions()):
        print("", *clashes, sep="\n")
    print(flush=True)
    resources = Resources(workers=1, gpus=None if args.gpu is None else (args.gpu,))
    diagnoses, advice = {}, list[str]()
    with TemporaryDirectory(prefix="apitest-doctor-") as scratch:
        for mode in dict.fromkeys(args.mode or FAULTS):
            diagnoses[mode] = found = diagnose(mode, args.device, resources, Path(scratch))
            detail, _, more = found.detail.partition("\n")
            advice.append(more)
            print(
                f"{mode:<19}{found.description.get('device', ''):<5} {found.status:<13}{detail}", flush=True
            )
    for text in filter(None, dict.fromkeys(advice)):
        print(f"\n{text}")
    if "cinn_vs_dygraph" in diagnoses:
        print(f"\nCINN {cinn_status(diagnoses['cinn_vs_dygraph'])}.")
    statuses = {found.status for found in diagnoses.values()}
    if statuses == {"unavailable"}:
        raise UsageError("None of these modes can run here.")
    return 1 if clashes or statuses & {"MISSED", "BROKEN"} else 0
