"""Check a case again on edge values."""

from collections.abc import Callable

from apitest.cases.case import Case
from apitest.core.verdict import FAILING, NEEDS_TORCH, PADDLE_FAULTS, Finding, Verdict
from apitest.inputs.generate import Inputs, same_values
from apitest.modes.base import Mode

_NO_REFERENCE = ("torch_error", "config_convert")
_ON_EDGE_VALUES = {
    **dict.fromkeys(PADDLE_FAULTS, "paddle_edge"),
    **{
        category: category
        for category in ("paddle_crash", "kernel_error", "torch_accuracy", "oom", "config_input")
    },
}
"""What counts on edge values. A reference that rejects them, or learns nothing from them, does not."""
_MAY_DAMAGE_MEMORY = ("negative_indices",)
"""A kernel that gets these wrong writes before the start of a tensor, where there is no padding."""


class EdgeCheck:
    def __init__(
        self,
        mode: Mode,
        case: Case,
        ordinary: Inputs,
        verdict: Verdict,
        check: Callable[[Case, Inputs, Verdict], None],
        enter: Callable[[str], None],
    ) -> None:
        """`enter` is told of each profile before it runs."""
        self._mode, self._case, self._ordinary, self._verdict = mode, case, ordinary, verdict
        self._check, self._enter = check, enter
        self._already_wrong = {finding.tensor for finding in verdict.findings if finding.gradient}
        self._compared, self._unjudged = 0, dict[str, str]()
        self._profiles = case.everyday_profiles() if mode.tries_everyday_profiles else []
        if mode.settings.values == "all":
            self._profiles = case.source.edge_profiles()

    def start(self) -> None:
        """Tries the profiles that the settings ask for, except those that may damage memory."""
        for profile in self._profiles:
            if profile not in _MAY_DAMAGE_MEMORY:
                self._try(profile)

    def finish(self) -> None:
        """Tries the rest. Nothing that is judged may run after this."""
        verdict = self._verdict
        for profile in self._profiles:
            if profile in _MAY_DAMAGE_MEMORY:
                verdict.spoils_worker |= self._try(profile)
        if self._profiles or self._mode.settings.values == "all":
            verdict.figures["edge_profiles"] = self._compared
        if self._unjudged:
            verdict.figures["edge_profiles_unjudged"] = list(self._unjudged)
        if self._unjudged and not self._compared:
            message = f"the reference judged no edge profile: {next(iter(self._unjudged.values()))}"
            verdict.add("inconclusive", "done", "no-edge-evidence", message)

    def _try(self, profile: str) -> bool:
        """Whether a result was wrong."""
        verdict = self._verdict
        if is_device_lost(verdict):
            return False  # Whatever ran next on this device would fail too.
        self._enter(profile)
        inputs = self._case.source.draw(profile)
        if same_values(inputs, self._ordinary):
            return False
        found = Verdict(verdict.config)
        self._check(self._case, inputs, found)
        found.drop_values()
        verdict.evidence.absorb(found.evidence)
        is_wrong = any(finding.category == "paddle_accuracy" for finding in found.findings)
        new = [
            finding
            for finding in found.findings
            if not (finding.gradient and finding.tensor in self._already_wrong)
        ]
        verdict.findings += [_on_edge(finding, profile) for finding in new if _counts(finding)]
        if found.evidence.profiles or not (self._mode.compares or found.findings):
            self._compared += 1
        elif found.gravest and found.category in _NO_REFERENCE:
            self._unjudged[profile] = found.gravest.message
        return is_wrong


def only_gradients_are_wrong(verdict: Verdict) -> bool:
    """Then the outputs and the other gradients can still show a fault of their own on edge values."""
    failing = [finding for finding in verdict.findings if finding.category in FAILING]
    return all(finding.gradient and not finding.shapes for finding in failing) and bool(failing)


def only_later_runs_are_wrong(verdict: Verdict) -> bool:
    """Then a new predictor can still show another fault."""
    failing = [finding for finding in verdict.findings if finding.category in FAILING]
    return all(finding.figures.get("runs", 1) > 1 for finding in failing) and bool(failing)


def _counts(finding: Finding) -> bool:
    is_compilers_error = finding.category == "torch_error" and finding.role == "subject"
    is_always_told = finding.symptom in ("cuda", "broken", NEEDS_TORCH)
    return finding.category in _ON_EDGE_VALUES or is_compilers_error or is_always_told


def _on_edge(finding: Finding, profile: str) -> Finding:
    finding.category, finding.profile = _ON_EDGE_VALUES.get(finding.category, finding.category), profile
    finding.message = f"with the {profile} profile: {finding.message}"
    return finding


def is_device_lost(verdict: Verdict) -> bool:
    return verdict.spoils_worker or verdict.has_symptom("cuda")
