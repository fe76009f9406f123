"""Explain a call that was rejected for a misspelt keyword."""

from apitest.cases.case import Case
from apitest.config.spelling import did_you_mean, is_typo


def misspelt_keyword(case: Case) -> tuple[str, int] | None:
    """The message and the column, if neither Paddle nor the reference has a keyword but one is like it.

    Ask only once the call has failed: Paddle also takes keywords that its signatures do not show.
    """
    for step in case.steps:
        signatures = [signature for signature in (step.api.signature, step.spec.signature) if signature]
        names = dict.fromkeys(name for signature in signatures for name in signature.names)
        for keyword in step.call.kwargs:
            if any(signature.parameter_for(keyword) in signature.names for signature in signatures):
                continue
            if meant := [name for name in names if is_typo(keyword, name)]:
                column = next(s.column for s in case.program.statements if s.name == step.name)
                return f"{step.api.name} has no keyword {keyword}.{did_you_mean(meant)}", column
    return None
