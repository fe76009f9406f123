"""From a program of several calls to its case."""

from types import SimpleNamespace
from typing import Any

from apitest.cases.case import Case, Enter, seed_of
from apitest.cases.catalog import Catalog
from apitest.cases.step import Operand, Plain, Step
from apitest.config.call import find, map_leaves
from apitest.config.program import Program, Ref
from apitest.core.tensors import HostTensor
from apitest.inputs.domains import ordinary
from apitest.inputs.draw import Domain, Limits, Slot
from apitest.inputs.generate import AdjustUpstream, InputSource
from apitest.programs.first_run import FirstRun, FirstRunner
from apitest.programs.fitting import Fitter
from apitest.programs.limits import limits_of_inputs

_EDGES = ("none", "scales", "all")
_Freedom = tuple[int, bool]
"""Which of `_EDGES` a value may take, and whether it may be nudged."""
_FREE = (2, True)


def prepare(
    program: Program, catalog: Catalog, runner: FirstRunner, seed: int, backward: bool, report: Enter
) -> Case:
    """Runs the program, since its shapes and its valid values show only then."""
    seed = seed_of(program, seed)
    slots = [Slot(index, spec) for index, spec in enumerate(program.inputs().values())]
    for slot, name in zip(slots, program.inputs()):
        slot.param, slot.domain = name, ordinary
    drawn = InputSource(slots, SimpleNamespace(), seed, False, None).draw().tensors
    run = FirstRun(program, catalog, runner, dict(zip(program.inputs(), drawn)), report)
    fitter = Fitter(run, seed)
    with runner.watching_memory(max([slot.size for slot in slots], default=0)):
        is_whole = fitter.fit()
    steps = list(run.steps.values())
    results = refs_of(run.binder.described(program.results)) if is_whole else Ref(steps[-1].name)

    freedom = _freedom_of_values(steps, run)
    written = _written_names(steps)
    limits = limits_of_inputs(run, results) if is_whole else {}
    uses: dict[str, list[tuple[Step, Slot]]] = {}
    for step in steps:
        for slot, ref in zip(step.slots, step.operands):
            uses.setdefault(ref.name, []).append((step, slot))
    for slot in slots:
        name = slot.param
        edges, smooth = freedom.get(Ref(name), _FREE)
        claimed = fitter.claims[name].domains if name in fitter.claims else []
        plain = next((domain.plain for domain in claimed if domain.plain), None)
        slot.domain = holding(run.inputs[name]).but(edges=_EDGES[edges], smooth=smooth, plain=plain)
        if name in limits and name not in written:
            slot.domain = _limited(slot.domain, limits[name])
        slot.is_of_a_layer = any(use.is_of_a_layer for _, use in uses.get(name, ()))
        wanted = [use.differentiable for _, use in uses.get(name, ())]
        slot.differentiable = not plain and any(wanted) and not _is_state(uses.get(name, []))

    # Edge values take ties from the calls' own numbers.
    numbers = SimpleNamespace(numbers=[list(find(float, step.arguments)) for step in steps])
    source = InputSource(slots, numbers, seed, backward, _upstream_rule(steps[-1], results))
    refs = [Ref(slot.param) for slot in slots]
    return Case(
        program,
        steps,
        slots,
        refs,
        results,
        source,
        report,
        written=frozenset(slot.index for slot in slots if slot.param in written),
        state=[slot for slot in slots if _is_state(uses.get(slot.param, []))],
        can_redraw=False,
        is_cut_short=not is_whole,
    )


def refs_of(forms: Any) -> Any:
    return map_leaves(lambda leaf: leaf.ref if type(leaf) in (Operand, Plain) else leaf, forms)


def holding(tensor: HostTensor) -> Domain:
    values, layout = tensor.values, tensor.sparse
    return Domain(lambda draw: values, sparse=(lambda draw: layout) if layout else None)


def _limited(domain: Domain, limits: Limits) -> Domain:
    return domain.but(limits=lambda draw: limits)


def _is_state(uses: list[tuple[Step, Slot]]) -> bool:
    return any(slot.param in step.mutated for step, slot in uses)


def _written_names(steps: list[Step]) -> set[str]:
    direct = {
        step.operands[slot.index].name for step in steps for slot in step.slots if step.is_written(slot)
    }
    return direct | {
        overlap.ref.name for step in steps for found in step.overlaps.values() for overlap in found
    }


def _freedom_of_values(steps: list[Step], run: FirstRun) -> dict[Ref, _Freedom]:
    """A value is as free as the strictest call that it reaches allows. Also fills in `Step.rounds_to`."""
    freedom: dict[Ref, _Freedom] = {}
    for step in reversed(steps):
        results = [] if step.name in run.errors else run.results_of(step.name)
        for ref in results:
            dtype = run.runner.dtype_of(run.values.at(ref))
            is_narrowed = any(slot.dtype.inexact and slot.dtype.eps < dtype.eps for slot in step.slots)
            is_rounded = (is_narrowed or not step.spec.exact) and not step.target
            if dtype.inexact and is_rounded and freedom.get(ref, _FREE)[1]:
                step.rounds_to[ref.path] = dtype
        for slot, operand in zip(step.slots, step.operands):
            limits = [(_EDGES.index(slot.domain.edges_for(step.args, slot)), slot.domain.smooth)]
            for ref in results:
                # Whatever floats a comparison or a search is given, its result is a valid mask or index.
                dtype = run.runner.dtype_of(run.values.at(ref))
                is_cast = (
                    dtype.kind == "int" and tuple(run.values.at(ref).shape) == slot.shape and step.spec.exact
                )
                if dtype.inexact or not slot.dtype.inexact or is_cast:
                    limits.append(freedom.get(ref, _FREE))
            limits.append(freedom.get(operand, _FREE))
            freedom[operand] = min(edges for edges, _ in limits), all(smooth for _, smooth in limits)
    return freedom


def _upstream_rule(last: Step, results: Any) -> AdjustUpstream | None:
    """A declaration's rule covers all of its call's results, and no others."""
    rule = last.spec.upstream
    if rule is None or {ref.name for ref in find(Ref, results)} != {last.name}:
        return None
    return lambda _, outputs, gradients: rule(last.args, outputs, gradients)
