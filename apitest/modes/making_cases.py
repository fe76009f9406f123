"""From a parsed line to its case, or to the reason why this mode cannot make one."""

from collections.abc import Callable

from apitest.cases.case import Case, Enter
from apitest.cases.catalog import Catalog, Missing, Refused
from apitest.cases.step import Api
from apitest.config.call import Call, TensorSpec
from apitest.config.objects import objects_in
from apitest.config.parser import ParseError
from apitest.config.program import Program
from apitest.core.roles import Progress
from apitest.modes.base import Mode

OnParameters = Callable[[list[TensorSpec]], None]


class NotAllowed(ParseError):
    """The line calls something that is not a tensor API."""


def make_case(
    mode: Mode, catalog: Catalog, program: Program, report: Enter, on_parameters: OnParameters | None = None
) -> Case:
    """Raises ParseError or Missing."""
    settings = mode.settings
    calls = [(s.value, s.column) for s in program.statements if type(s.value) is Call]
    apis = [_api_of(call, column, catalog) for call, column in calls]
    for api in apis:
        if (reason := api.spec.dygraph_only) and not mode.runs_plain_dygraph:
            raise Missing(f"--mode {settings.mode} cannot check {api.name}: {reason}")
    classes = [_api_of(found, column, catalog) for call, column in calls for found in objects_in(call)]
    if classes:
        # This and `prepare` are imported late: the kernel modes need no Paddle.
        from apitest.programs.objects import parameters_of, with_objects_made

        program = with_objects_made(program, catalog, report)
        if on_parameters and (parameters := parameters_of(program)):
            on_parameters(parameters)
    if lone := program.lone_call:
        return Case.of_call(lone, apis[0], settings.seed, settings.backward, report)
    if not mode.takes_programs:
        raise Missing(f"--mode {settings.mode} checks one call a line, and this line is a longer program")
    from apitest.programs.prepare import prepare

    report(Progress("inputs"))
    return prepare(program, catalog, mode.first_runner(), settings.seed, settings.backward, report)


def _api_of(call: Call, column: int, catalog: Catalog) -> Api:
    try:
        return catalog.find(call.api)
    except Refused as error:
        head, _, method = call.api.partition(".")
        is_name = head not in ("paddle", "apitest") and method and "." not in method
        reason = f"the name {head} is not defined, and {error}" if is_name else str(error)
        raise NotAllowed(reason, column) from None
