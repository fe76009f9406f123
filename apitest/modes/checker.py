"""From one config line to its verdict, in this process."""

import json
import pkgutil
import platform
import time
import traceback
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from apitest.cases.case import Case, Enter
from apitest.cases.catalog import Catalog, Missing
from apitest.cases.keywords import misspelt_keyword
from apitest.config.files import Line
from apitest.config.parser import ParseError, parse
from apitest.config.program import Program
from apitest.config.sites import name_call
from apitest.core.errors import OutOfTime
from apitest.core.outcome import Outcome
from apitest.core.pattern import Pattern
from apitest.core.roles import Progress
from apitest.core.shapes import Shapes
from apitest.core.threads import has_one_thread
from apitest.core.verdict import FAILING, NEEDS_TORCH, Finding, Verdict
from apitest.core.version import VERSION
from apitest.inputs.generate import ORDINARY, Inputs
from apitest.modes import MODES
from apitest.modes.base import Mode
from apitest.modes.edges import EdgeCheck, is_device_lost, only_gradients_are_wrong, only_later_runs_are_wrong
from apitest.modes.frameworks import can_import, import_framework, version_of
from apitest.modes.invalid_calls import InvalidCallCheck
from apitest.modes.invalid_values import InvalidValueCheck
from apitest.modes.making_cases import NotAllowed, OnParameters, make_case
from apitest.modes.paddle_kernels import kernels_of
from apitest.modes.patterns import PatternCheck
from apitest.modes.program_check import ProgramCheck
from apitest.modes.resizing import resized, resized_cases
from apitest.modes.second_order import SecondOrderCheck
from apitest.modes.unwritten import check_written
from apitest.programs.forms import forms_of
from apitest.runners.base import FrameworkRunner
from apitest.settings import Settings
from apitest.specs.registry import load_specs

_FIT_FOR_EDGE_VALUES = ("pass", "pass_without_cinn", "inconclusive")
_HARMLESS_TO_REPEAT = ("paddle_accuracy", "paddle_error", "paddle_edge")
_WITH_KERNELS_NOTED = ("accuracy", "paddle_only", "static_vs_dygraph", "cinn_vs_dygraph", "layout")
_HARMLESS = (
    'paddle.fmax(Tensor([2, 3],"float32"), Tensor([2, 3],"float32"))',
    'paddle.matmul(Tensor([2, 3],"float64"), Tensor([3, 2],"float64"))',
    'paddle.linalg.svd(Tensor([3, 2],"float64"))',
)
"""They load the libraries for linear algebra too."""
_WARM_UP_ROUNDS = 8
"""Python rewrites a function after so many calls, which in a fork would copy the page that holds it."""


class Checker:
    on_failures: Callable[[list[Finding]], None] | None = None
    """Told what has been found before more is tried, so that a crash does not lose it."""

    on_parameters: OnParameters | None = None
    """Told of the parameters and buffers of a line's layers, before any values are drawn for them."""

    after_crash = False
    """A worker sets this before a line that has just killed another worker."""

    crashed_pattern: Pattern | None = None
    """It is then run first, since all that came before it was sound and may be slow."""

    _crash_figures = ""
    """As JSON, for the finding that the parent makes if the worker dies."""

    def __init__(self, settings: Settings, on_stage: Callable[[Progress, str], None] | None = None) -> None:
        self.settings, self._on_stage, self._profile = settings, on_stage, ORDINARY
        info = MODES[settings.mode]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for framework in info.frameworks:
                import_framework(framework)
            self._frameworks = [*info.frameworks, *filter(can_import, info.optional_frameworks)]
            if settings.invalid:
                import_framework("torch")  # The references say which calls are invalid.
            specs = load_specs(settings.plugins)
            self.mode: Mode = pkgutil.resolve_name(info.factory)(settings)
        self._invalid_calls = InvalidCallCheck(self.mode)
        self.catalog = Catalog({**specs, **self.mode.declarations}, self.mode.needs_paddle)

    def describe(self) -> dict[str, Any]:
        versions = {
            "apitest": VERSION,
            "python": platform.python_version(),
            "numpy": np.__version__,
        }
        versions |= {name: version_of(name) for name in self._frameworks}
        return {"versions": versions, "device": self.settings.device, **self.mode.describe()}

    def warm_up(self) -> None:
        """Does the work of any first call, such as binding symbols, so that a fork need not."""
        # With more threads a framework might start them, and a fork would then wait for them in vain.
        if not (self.mode.needs_paddle and has_one_thread()):
            return
        from apitest.runners.dygraph import DygraphRunner

        for config in _HARMLESS * _WARM_UP_ROUNDS:
            if self.mode.can_check_before_a_fork:
                self.check(Line(config, "<warm-up>", 1))
            else:
                case = self.case_of(config)
                DygraphRunner().run(case, case.source.draw())

    def check(self, line: Line) -> Verdict:
        verdict = Verdict(line.config, self.settings.seed)
        start = time.perf_counter()
        self.mode.after_crash = self.after_crash
        self._profile, self._crash_figures = ORDINARY, ""
        try:
            # NaN and overflow are everyday values here.
            with np.errstate(all="ignore"):
                if case := self._prepare(line, verdict):
                    self._run(case, verdict)
                    _explain_keyword(line, case, verdict)
        except MemoryError as error:
            verdict.add("oom", self._stage, "oom", f"MemoryError: {error}")
        except OutOfTime as error:
            verdict.add("inconclusive", self._stage, "out-of-time", str(error))
        except Exception:
            # Never a pass, and never Paddle's fault.
            category = "config_input" if self._stage in ("parse", "inputs") else "config_convert"
            verdict.add(category, self._stage, "error", traceback.format_exc(limit=-2))
        verdict.drop_values()
        self.mode.end_case()
        verdict.seconds = time.perf_counter() - start
        return verdict

    def case_of(self, config: str, shapes: Shapes | None = None) -> Case:
        """Raises ParseError or Missing."""
        case = make_case(self.mode, self.catalog, parse(config), self._report, self.on_parameters)
        return resized(case, shapes, self._make_case) if shapes else case

    def _make_case(self, program: Program, report: Enter) -> Case:
        return make_case(self.mode, self.catalog, program, report)

    def examine(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        """Checks one set of inputs, and leaves the values behind each finding in the verdict."""
        if original := case.resized_from:
            self.mode.check(original, original.source.draw(), Verdict(""))
        self._check_fully(case, inputs, verdict)
        if inputs.profile == ORDINARY and not case.resized_from:
            self._try_patterns(case, inputs, verdict.outcomes.get("subject"), verdict)
        self.mode.end_case()

    def check_second_order(self, case: Case, inputs: Inputs, first: Outcome | None, verdict: Verdict) -> None:
        """`first` is the subject's outcome at first order."""
        SecondOrderCheck(self.mode, case, inputs, first).run(verdict)
        _name_calls(case, verdict.findings)

    def _check_fully(self, case: Case, inputs: Inputs, verdict: Verdict) -> None:
        """With every gradient wanted and every output used."""
        if case.is_lone_call:
            self.mode.check(case, inputs, verdict)
        else:
            ProgramCheck(self.mode, case, inputs).run(verdict)
        if inputs.profile == ORDINARY:
            self._invalid_calls.run(case, inputs, verdict)
        if inputs.profile == ORDINARY and not verdict.spoils_worker:
            check_written(self.mode, case, inputs, verdict)
        _name_calls(case, verdict.findings)

    def _try_patterns(self, case: Case, inputs: Inputs, full: Outcome | None, verdict: Verdict) -> None:
        mode, subject = self.mode, self.mode.subject
        if not (mode.tries_patterns and isinstance(subject, FrameworkRunner) and full) or case.is_cut_short:
            return
        before, may_compile = len(verdict.findings), self.settings.values == "all"
        is_chosen = partial(subject.tries, may_compile=may_compile)
        PatternCheck(mode, subject.run, mode.measure).check_all(case, inputs, full, verdict, is_chosen)
        if (found := verdict.findings[before:]) and not case.is_lone_call:
            ProgramCheck(mode, case, inputs).name_calls_of_patterns(found)
        _name_calls(case, found)

    def _enter(self, stage: str) -> None:
        self._report(Progress(stage))

    def _report(self, progress: Progress) -> None:
        self._stage = progress.stage
        if self._crash_figures and not progress.figures:
            progress = progress._replace(figures=self._crash_figures)
        if self._on_stage:
            self._on_stage(progress, self._profile)

    def _prepare(self, line: Line, verdict: Verdict) -> Case | None:
        self._enter("parse")
        try:
            return self.case_of(line.config)
        except ParseError as error:
            symptom = "refused" if type(error) is NotAllowed else "syntax"
            verdict.add("config_parse", "parse", symptom, f"{line.locate(error.column)}: {error.reason}")
        except Missing as error:
            verdict.add("unsupported", "parse", "no-such-api", str(error))
        return None

    def _run(self, case: Case, verdict: Verdict) -> None:
        self._enter("inputs")
        inputs = case.source.draw()
        if not self.settings.backward:
            verdict.backward_skipped = "--no-backward"
        elif not any(slot.differentiable for slot in case.slots):
            verdict.backward_skipped = "no input is differentiable"
        if self.after_crash and (kernels := self._kernels_of(case)):
            self._crash_figures = json.dumps({"kernels": kernels})
        if (pattern := self.crashed_pattern) and self.mode.runs_plain_dygraph and self.mode.subject:
            self.mode.subject.run(case.under(pattern), replace(inputs, pattern=pattern))
        try:
            self._check_fully(case, inputs, verdict)
        except OutOfTime:
            verdict.findings.clear()  # Rounding might yet have explained them.
            raise
        full = verdict.outcomes.get("subject")
        is_valid = bool(verdict.outcomes) and all(
            side.outputs is not None for side in verdict.outcomes.values()
        )
        verdict.drop_values()
        if self.mode.compares and not verdict.findings and not verdict.evidence.profiles:
            verdict.add("inconclusive", "done", "no-evidence", "nothing was compared")
        self.mode.conclude(verdict)
        is_sound = verdict.category in _FIT_FOR_EDGE_VALUES
        if is_sound and (declared := self.mode.declared_shapes(case)):
            self._run_other_shapes(case, declared, verdict)
        enter, edges = partial(self._enter_profile, verdict), None
        has_more_to_show = only_gradients_are_wrong(verdict) or only_later_runs_are_wrong(verdict)
        if (is_sound or has_more_to_show) and not is_device_lost(verdict):
            edges = EdgeCheck(self.mode, case, inputs, verdict, self._check_fully, enter)
            edges.start()
        # Late, since a crash under a pattern ends the case.
        if not is_device_lost(verdict):
            self._profile = ORDINARY
            self._announce_failures(verdict)
            self._try_patterns(case, inputs, full, verdict)
        if self.settings.order == 2 and not is_device_lost(verdict):
            self._announce_failures(verdict)
            self.check_second_order(case, inputs, full, verdict)
        if edges:
            edges.finish()
        if self.settings.values == "invalid" and is_valid and not is_device_lost(verdict):
            InvalidValueCheck(self.mode, case, verdict).run(enter)
            _name_calls(case, verdict.findings)
        if self.settings.amp:
            from apitest.modes.autocast import note_if_autocast_is_absent

            note_if_autocast_is_absent(self.settings, verdict)
        if verdict.category in FAILING:
            _note_for_triage(case, verdict)
            self._note_kernels(case, verdict)

    def _kernels_of(self, case: Case) -> list[str]:
        return kernels_of(case, self.settings) if self.settings.mode in _WITH_KERNELS_NOTED else []

    def _note_kernels(self, case: Case, verdict: Verdict) -> None:
        if verdict.category in _HARMLESS_TO_REPEAT and not is_device_lost(verdict):
            self._enter_profile(verdict, ORDINARY)
            if kernels := self._kernels_of(case):
                verdict.figures["kernels"] = kernels

    def _enter_profile(self, verdict: Verdict, profile: str) -> None:
        self._profile = profile
        self._announce_failures(verdict)
        self._enter("inputs")

    def _announce_failures(self, verdict: Verdict) -> None:
        if self.on_failures and verdict.category in FAILING:
            self.on_failures([finding for finding in verdict.findings if finding.category in FAILING])

    def _run_other_shapes(self, case: Case, declared: Shapes, verdict: Verdict) -> None:
        compared = verdict.figures["other_shapes"] = []
        for other, inputs in resized_cases(case, declared, self._make_case, self.mode.rerun_baseline):
            found = Verdict(verdict.config)
            self._check_fully(other, inputs, found)
            found.drop_values()
            if found.evidence.profiles:
                compared.append([list(shape) for shape in other.shapes])
            if wrong := [finding for finding in found.findings if finding.category.startswith("paddle_")]:
                verdict.findings += [finding.on_shapes(other.shapes) for finding in wrong]
                break
            verdict.findings += [
                f.on_shapes(other.shapes) for f in found.findings if f.symptom == NEEDS_TORCH
            ]


def _name_calls(case: Case, findings: list[Finding]) -> None:
    for finding in findings:
        if finding.call is None:
            name_call(finding, case.program)


def _explain_keyword(line: Line, case: Case, verdict: Verdict) -> None:
    is_rejected = verdict.category in ("both_error", "paddle_error", "torch_error", "config_convert")
    if is_rejected and (found := misspelt_keyword(case)):
        message, column = found
        verdict.findings.clear()
        verdict.add("config_parse", "parse", "keyword", f"{line.locate(column)}: {message}")


def _note_for_triage(case: Case, verdict: Verdict) -> None:
    """Triage imports no framework, so it cannot look these up."""
    named = verdict.gravest.call.statement if verdict.gravest and verdict.gravest.call else None
    step = next((step for step in case.steps if step.name == named), case.steps[-1])
    if not case.is_lone_call:
        verdict.figures["forms"] = forms_of(case.program, case.steps)
    verdict.figures["parameters"] = step.api.signature.positional
    # A method may be inherited from another file than its class is in.
    if reference := (step.receiver.made.api if step.receiver else step.api).spec.reference:
        verdict.figures["family"] = reference.__module__.rpartition(".")[2]
