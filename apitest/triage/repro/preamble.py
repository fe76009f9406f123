"""How a script sets up its process, before it makes any tensor."""

from apitest.triage.repro import memory
from apitest.triage.repro.evidence import Evidence
from apitest.triage.repro.frameworks import Framework
from apitest.triage.repro.source import Block

_LEAST_PATIENCE = 10
"""In seconds."""
_VIEWS_UNCHECKED = [
    "# Otherwise to_static refuses an API that writes to a view of its own.",
    'os.environ["stride_in_no_check_dy2st_diff"] = "1"',
]


def before_import(evidence: Evidence, framework: Framework, is_thorough_graph: bool) -> Block:
    wanted = framework.environment() | evidence.settings.variables
    block = [f"os.environ[{name!r}] = {value!r}" for name, value in wanted.items()]
    if framework.module == "paddle" and is_thorough_graph and evidence.case.is_lone_call:
        block += _VIEWS_UNCHECKED
    return [*block, *memory.RESTART_FOR_PADDING] if evidence.is_overrun else block


def after_import(evidence: Evidence, framework: Framework, thorough: bool) -> Block:
    block, found, seconds = framework.setup(), evidence.found, evidence.record["seconds"]
    is_paddles = framework.module == "paddle"
    if is_paddles and (evidence.is_crash or evidence.must_raise):
        block += memory.DYING_AT_ONCE
    may_read_new_memory = thorough or memory.holds_new_memory(evidence.outcome)
    if may_read_new_memory and found["symptom"] != "unwritten":
        block.append(memory.filling(framework.device if is_paddles else "cpu"))
    if found["symptom"] == "timeout":
        limit = found["figures"].get("limit", seconds)
        block.append(f"faulthandler.dump_traceback_later({limit:.4g}, exit=True)")
    elif evidence.must_raise:
        limit = max(_LEAST_PATIENCE, 2 * seconds)
        block.append(f"faulthandler.dump_traceback_later({limit:.0f}, exit=True)  # It may also hang.")
    return block
