"""Reduce a finding to what it has in common with other findings of the same cause."""

import re
from functools import lru_cache
from typing import NamedTuple

from apitest.config.names import apis_of, blamed_api
from apitest.config.objects import class_of
from apitest.core.dtype_names import DTYPE_NAMES
from apitest.core.records import Record
from apitest.core.text import first_line
from apitest.core.verdict import INVALID, UNRECORDED
from apitest.sweep.severity import Found, failing_findings, is_slight

PLACEHOLDER = "#"
UNPLACED = "a program"
"""The operation of a failure that names no call of its program, as a crash in backward cannot."""
WRONG_VALUES = frozenset({"value", "nan", "inf"})

_OPERATORS = {
    "sub": "subtract", "mul": "multiply", "div": "divide", "truediv": "divide", "floordiv": "floor_divide",
    "mod": "remainder", "floor_mod": "remainder", "eq": "equal", "ne": "not_equal", "lt": "less_than",
    "le": "less_equal", "gt": "greater_than", "ge": "greater_equal", "and": "bitwise_and", "or": "bitwise_or",
    "xor": "bitwise_xor", "invert": "bitwise_not", "lshift": "bitwise_left_shift",
    "rshift": "bitwise_right_shift", "add": "add", "pow": "pow", "matmul": "matmul", "astype": "cast",
    "upsample": "interpolate", "abs": "abs", "neg": "neg", "pos": "positive",
}  # fmt: skip
_NAMESPACE = re.compile(r"^paddle\.(?:Tensor\.|tensor\.|nn\.functional\.|linalg\.|_C_ops\.)?")
_KINDS_OF_VALUES = {
    "zeros": ("zeros", "zeros_in_others", "same_zeros", "zero_rows"),
    "NaN": ("nan", "nan_in_others", "same_nan"),
    "infinities": ("inf", "inf_in_others", "same_inf", "minus_inf_rows"),
    "large values": ("near_100", "huge", "squares_overflow", "offset"),
    "tiny values": ("tiny", "squares_underflow"),
    "values outside the domain": ("outside_domain",),
    "": ("ordinary",),
}
_KIND_OF_PROFILE = {profile: kind for kind, profiles in _KINDS_OF_VALUES.items() for profile in profiles}
_SAME_NAME_OTHER_FUNCTION = ("paddle.nn.functional.unfold",)
_PATTERNS = {
    "input": "when some inputs are frozen",
    "frozen": "when some inputs are frozen",
    "output": "when some outputs are unused",
    "twice": "in a second backward pass",
    "no-gradient": "when no input wants a gradient",
}
BAD_MEMORY_SIGNALS = ("SIGSEGV", "SIGABRT", "SIGBUS")
INVALID_VALUES = "invalid values"

_PREAMBLE = re.compile(
    r"^with the \w+ profile: |^(?:(?:when|in a second|with the inputs resized to) [^:]*: )+"
    r"|^\S+:\d+:\d+: |^Traceback.*\n(?:[ \t].*\n)*"
)
_DTYPE_NAMES = "|".join(
    [*DTYPE_NAMES, "double", "float", "Double", "Float", "Half", "BFloat16", "Long", "Int"]
)
_PARTICULARS = re.compile(
    rf"0x[0-9a-fA-F]+|\b(?:paddle\.|torch\.)?(?:{_DTYPE_NAMES})\b|(?<![A-Za-z_])-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
    r"|(?<=[a-z_])\d+\b"
)
_LISTS = re.compile(r"\[[#, ]*\]|\([#, ]*\)|#(?:, ?#)+")
_QUOTED = re.compile(r"(?<!\w)'\w*'")
_TELLING_FRAME = re.compile(r"Kernel$|_grad$")
_NATIVE_FRAME = re.compile(r"^\d+ +(?:[\w:*&]+ )*([\w:~]+)[<(]", re.M)
# Memory that a kernel has corrupted brings down whoever frees or allocates next.
# The other frames stand around every kernel.
_BYSTANDER = re.compile(r"^std::|~|[Aa]lloc|^egr::|^phi::KernelImpl")


class Cause(NamedTuple):
    operation: str
    category: str
    stage: str
    symptom: str
    values: str
    """The kind of edge values that it takes; empty on ordinary ones."""
    detail: str
    """The error text without its particulars, the native frame of a crash, or the diagnosis of a value."""
    culprit: str = ""
    """The part of an optimiser that was found to be at fault."""
    order: int = 1
    """2 for a failure of a second derivative."""
    pattern: str = ""
    """The kind of gradient pattern that it takes, in words."""

    @property
    def is_placed(self) -> bool:
        """Whether `operation` stands for an API."""
        return self.operation != UNPLACED and self.category != "config_parse"

    @property
    def diagnosis(self) -> str:
        """The mistake that was shown to give exactly the wrong values, if any was."""
        if self.symptom == "float32-scalar":
            return "a Python number is rounded to float32"
        return self.detail if self.symptom == "value" else ""

    def untraced(self) -> "Cause":
        """Without a crash's native frame, which only the first crash of its kind in a run has."""
        return self._replace(detail="") if self.category == "paddle_crash" else self

    def broadly(self) -> "Cause":
        """Without what varies with the inputs or the run: a trace, a diagnosis, how far off a value is."""
        is_about_values = self.symptom in ("value", "precision")
        return self._replace(symptom="value", detail="") if is_about_values else self.untraced()


@lru_cache(maxsize=4096)
def operation_of(api: str) -> str:
    """One name for a function, its method, operator and in-place forms, and its 1d to 3d variants."""
    if not api.startswith("paddle.") or api in _SAME_NAME_OTHER_FUNCTION:
        return api.removeprefix("paddle.")
    if class_of(api):
        return re.sub(r"[123]D(?![a-z])", "ND", api.removeprefix("paddle."))
    name = _NAMESPACE.sub("", api)
    if name.startswith("__"):
        # Only operators have a function: `__nonzero__` is not `nonzero`.
        word = name.strip("_")
        return _OPERATORS.get(word) or (
            _OPERATORS.get(word[1:], name) if word.startswith(("r", "i")) else name
        )
    name = re.sub(r"[123]d(?![a-z])", "Nd", name.removesuffix("_"))
    return _OPERATORS.get(name, name)


def was_survived(found: Found) -> bool:
    """Whether the process in which this happened was fit to go on."""
    return found["symptom"] == "error" or found["stage"].startswith("compare ")


def cause_of(record: Record, found: Found) -> Cause:
    category, symptom, profile = found["category"], found["symptom"], found["profile"]
    detail = ""
    if symptom in WRONG_VALUES:
        detail = str(found["figures"].get("diagnosis", ""))
        symptom = "precision" if is_slight(found) and not detail else "value"
    elif symptom.startswith("SIG"):
        # Corrupted memory ends in any of these, by chance.
        symptom = "memory" if symptom in BAD_MEMORY_SIGNALS else symptom
        detail = _telling_frame(native_frames(record))
    elif "differing" not in found["figures"] and symptom not in (UNRECORDED, "unrepeatable"):
        detail = without_particulars(found["message"])
    if category == "config_parse":
        operation = "unreadable lines"
    elif "call" not in found and len(apis_of(record["config"])) > 1:
        operation = UNPLACED
    else:
        operation = operation_of(blamed_api(record, found))
    # Time runs out under whichever profile happens to be running.
    values = "" if category == "timeout" else kind_of_values(profile)
    if category == "paddle_unchecked":
        detail = _QUOTED.sub(PLACEHOLDER, detail)  # One unknown string is as good as another.
    if profile.startswith(INVALID):
        detail = "Paddle takes a value that is out of range" if category == "paddle_unchecked" else detail
    culprit = str(found["figures"].get("culprit", ""))
    order = found.get("order", 1)
    pattern = _PATTERNS.get(found["pattern"]["kind"], "") if "pattern" in found else ""
    return Cause(operation, category, found["stage"], symptom, values, detail, culprit, order, pattern)


def kind_of_values(profile: str) -> str:
    if profile.startswith(INVALID):
        return INVALID_VALUES
    return _KIND_OF_PROFILE.get(profile, profile.replace("_", " "))


def native_frames(record: Record) -> list[str]:
    """The functions in the C++ trace of a crash, innermost first."""
    trace = str(record.get("output", "")).partition("C++ Traceback")[2]
    return [name for name in reversed(_NATIVE_FRAME.findall(trace)) if not _BYSTANDER.search(name)]


def _telling_frame(frames: list[str]) -> str:
    """A helper such as `Resize` says little without the kernel that called it."""
    return next((name for name in frames if _TELLING_FRAME.search(name)), frames[0] if frames else "")


def innermost_frames(record: Record) -> tuple[str, ...]:
    """Three, or as many as it takes to reach a kernel."""
    frames = native_frames(record)
    return tuple(frames[: max(3, frames.index(_telling_frame(frames)) + 1)]) if frames else ()


def causes_of(record: Record) -> list[Cause]:
    return [cause_of(record, found) for found in failing_findings(record)]


@lru_cache(maxsize=4096)
def without_particulars(message: str) -> str:
    """An error's first line, with a placeholder for each number, address, shape and dtype."""
    line = first_line(_PREAMBLE.sub("", message)).partition(" (at ")[0]
    return " ".join(_LISTS.sub(PLACEHOLDER, _PARTICULARS.sub(PLACEHOLDER, line[:400])).split())[:200]


def headline(cause: Cause) -> str:
    """A cause in a few words."""
    runner, _, step = cause.stage.rpartition(" ")
    result = "gradient" if step == "backward" else "result"
    where = step if runner == "dygraph" else cause.stage
    if cause.symptom == "memory" or cause.symptom.startswith("SIG"):
        words = f"crash in {where}" if cause.symptom == "memory" else f"crash ({cause.symptom}) in {where}"
        if cause.detail:
            words += f" at {cause.detail.removeprefix('paddle::experimental::')}"
    elif cause.diagnosis:
        words = cause.diagnosis
    elif cause.symptom == "overrun":
        words = f"{where} writes outside its memory"
    elif cause.symptom == "error":
        words = f"{where} raises {cause.detail}"
    else:
        words = {
            "value": f"wrong {result}",
            "precision": f"imprecise {result}",
            "missing": "no gradient",
            "unrepeatable": "differs between two runs with one seed",
            UNRECORDED: cause.category.removeprefix("paddle_").replace("_", " ") + " (no details kept)",
            "timeout": f"timeout in {where}",
            **{form: f"wrong {form} of {result}" for form in ("shape", "dtype", "structure")},
        }.get(cause.symptom, cause.detail or cause.symptom)
    if cause.order == 2:
        words = f"second order: {words}"
    if cause.culprit:
        words = f"{cause.culprit}: {words}"
    if cause.pattern:
        words = f"{cause.pattern}: {words}"
    return f"on {cause.values}: {words}" if cause.values else words
