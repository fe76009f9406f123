"""Find which of Paddle's kernels a call runs, so that triage can tell when one API is built on another."""

from dataclasses import replace

from apitest.cases.case import Case
from apitest.settings import Settings

_MOST_ELEMENTS = 1 << 20


def kernels_of(case: Case, settings: Settings) -> list[str]:
    """Runs the forward pass of a lone call once more. Empty for a program, a large call or one that fails."""
    if not case.is_lone_call or settings.invalid or case.input_size > _MOST_ELEMENTS:
        return []
    # Imported late: the kernel modes need no Paddle.
    from apitest.runners.dygraph import DygraphRunner
    from apitest.runners.kernel_counts import counting_kernels, counts, ops_run_since

    inputs = case.source.draw()
    # The inputs still want gradients, or a call that crashes only without them would be caught here first.
    inputs = replace(inputs, upstream=inputs.upstream and (lambda outputs: {}))
    before = counts()
    with counting_kernels():
        outcome = DygraphRunner(settings.device).run(case, inputs)
    return [] if outcome.failure else ops_run_since(before)
