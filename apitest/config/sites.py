"""Say which call of a program a finding is about."""

from apitest.config.printer import format_statement
from apitest.config.program import RESULT, Program, Statement
from apitest.core.verdict import CallSite, Finding

_LONGEST = 300
_COMPANY = {
    True: "; it is wrong alone, on the values that it gets there",
    False: "; this goes wrong only beside the calls before it",
    None: "",
}


def name_call(finding: Finding, program: Program, alone: bool | None = None) -> None:
    """Sets `finding.call` from `finding.statement`. For a longer program, the message says it too."""
    if call := program.lone_call:
        finding.call = CallSite(call.api, RESULT, 1, True)
        return
    calls, name = program.calls(), finding.statement
    if name is None or name not in calls:
        return
    finding.call = site = CallSite(calls[name].api, name, list(calls).index(name) + 1, alone)
    text = format_statement(Statement(name, calls[name]))
    text = text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..."
    finding.message += f"\n  in call {site.number} of {len(calls)}, {text}{_COMPANY[alone]}"
