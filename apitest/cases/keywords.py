"""Explain a call that was rejected for a misspelt keyword."""

from apitest.cases.case import Case
from apitest.cases.step import Api
from apitest.config.call import Call
from apitest.config.objects import objects_in
from apitest.config.spelling import did_you_mean, is_typo


def misspelt_keyword(case: Case) -> tuple[str, int] | None:
    """The message and the column, if neither Paddle nor the reference has a keyword but one is like it.

    Ask only once the call has failed: Paddle also takes keywords that its signatures do not show.
    """
    for step in case.steps:
        for call, api in [(step.call, step.api), *[(one, one.made.api) for one in objects_in(step.call)]]:
            if message := _typo_in(call, api):
                return message, next(s.column for s in case.program.statements if s.name == step.name)
    return None


def _typo_in(call: Call, api: Api) -> str | None:
    signatures = [signature for signature in (api.signature, api.spec.signature) if signature]
    names = dict.fromkeys(name for signature in signatures for name in signature.names)
    for keyword in call.kwargs:
        if any(signature.parameter_for(keyword) in signature.names for signature in signatures):
            continue
        if meant := [name for name in names if is_typo(keyword, name)]:
            return f"{api.name} has no keyword {keyword}.{did_you_mean(meant)}"
    return None
