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


def run_edges(
    mode: Mode,
    case: Case,
    ordinary: Inputs,
    verdict: Verdict,
    check: Callable[[Case, Inputs, Verdict], None],
    enter: Callable[[str], None],
) -> None:
    """Tries the profiles that the settings ask for. `enter` is told of each before it runs."""
    profiles = case.everyday_profiles() if mode.tries_everyday_profiles else []
    if mode.settings.values == "all":
        profiles = case.source.edge_profiles()
    elif not profiles:
        return
    already_wrong = {finding.tensor for finding in verdict.findings if finding.gradient}
    compared, unjudged = 0, dict[str, str]()
    for profile in profiles:
        enter(profile)
        inputs = case.source.draw(profile)
        if same_values(inputs, ordinary):
            continue
        found = Verdict(verdict.config)
        check(case, inputs, found)
        found.drop_values()
        verdict.evidence.absorb(found.evidence)
        new = [
            finding
            for finding in found.findings
            if not (finding.gradient and finding.tensor in already_wrong)
        ]
        verdict.findings += [_on_edge(finding, profile) for finding in new if _counts(finding)]
        if found.evidence.profiles or not (mode.compares or found.findings):
            compared += 1
        elif found.gravest and found.category in _NO_REFERENCE:
            unjudged[profile] = found.gravest.message
        if is_device_lost(verdict):
            break  # Whatever ran next on this device would fail too.
    verdict.figures["edge_profiles"] = compared
    if unjudged:
        verdict.figures["edge_profiles_unjudged"] = list(unjudged)
    if unjudged and not compared:
        message = f"the reference judged no edge profile: {next(iter(unjudged.values()))}"
        verdict.add("inconclusive", "done", "no-edge-evidence", message)


def only_gradients_are_wrong(verdict: Verdict) -> bool:
    """Then the outputs and the other gradients can still show a fault of their own on edge values."""
    failing = [finding for finding in verdict.findings if finding.category in FAILING]
    return all(finding.gradient and not finding.shapes for finding in failing) and bool(failing)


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
