"""Find which of Paddle's kernels a call runs, so that triage can tell when one API is built on another."""

from dataclasses import replace

from apitest.cases.case import Case
from apitest.settings import Settings

_COUNTING = "FLAGS_low_precision_op_list"
"""Despite its name, it counts the kernels of every dtype. `paddle.amp.debugging` prints its list."""
_MOST_ELEMENTS = 1 << 20


def kernels_of(case: Case, settings: Settings) -> list[str]:
    """Runs the forward pass of a lone call once more. Empty for a program, a large call or one that fails."""
    if not case.is_lone_call or settings.invalid or sum(slot.size for slot in case.slots) > _MOST_ELEMENTS:
        return []
    # Imported late: the kernel modes need no Paddle.
    import paddle
    from paddle.base import core

    from apitest.runners.dygraph import DygraphRunner

    inputs = case.source.draw()
    # The inputs still want gradients, or a call that crashes only without them would be caught here first.
    inputs = replace(inputs, upstream=inputs.upstream and (lambda outputs: {}))
    before = paddle.get_flags([_COUNTING])
    core.clear_low_precision_op_list()
    paddle.set_flags({_COUNTING: 1})
    try:
        outcome = DygraphRunner(settings.device).run(case, inputs)
    finally:
        paddle.set_flags(before)
    return [] if outcome.failure else sorted(core.get_low_precision_op_list())
