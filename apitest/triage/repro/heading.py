"""The comment at the top of a script, which says what is wrong and where it was seen."""

from apitest.config.names import blamed_api
from apitest.core.records import Record
from apitest.core.text import printable
from apitest.settings import Settings
from apitest.sweep.replay import replay_command
from apitest.sweep.severity import Found, failing_findings
from apitest.triage.causes import PLACEHOLDER, Cause, cause_of, headline, native_frames
from apitest.triage.text import clipped

_LONGEST_COMMENT = 1000


def heading(record: Record, settings: Settings, versions: dict[str, str], notes: list[str]) -> str:
    found = failing_findings(record)[0]
    cause = cause_of(record, found)
    subject = blamed_api(record, found) if cause.is_placed else cause.operation
    if cause.symptom == "error":
        cause = cause._replace(detail=cause.detail.partition(":")[0])  # The whole message follows.
    words = headline_with_particulars(cause, found)
    title = subject if found["message"].startswith(words) else f"{subject}: {clipped(words, 100)}"
    # Python would take `coding:` in either of the first two lines for a declaration.
    lines = ["Exits with 0 once this bug is fixed.", "", title, "", found["message"], ""]
    if frames := native_frames(record):
        lines.append(f"C++ frames, innermost first: {', '.join(frames[:4])}")
    lines += [
        f"Seen on {settings.device} with {', '.join(f'{name} {v}' for name, v in versions.items())}, by",
        f"  {replay_command(record, settings)}",
        *notes,
    ]
    text = printable("\n".join(lines))
    return "".join(f"# {clipped(line, _LONGEST_COMMENT)}".rstrip() + "\n" for line in text.split("\n"))


def headline_with_particulars(cause: Cause, found: Found) -> str:
    """A cause hides numbers and shapes, so that cases group. The title of one case can have them."""
    start, placeholder, _ = cause.detail.partition(PLACEHOLDER)
    if placeholder and (at := found["message"].find(start)) >= 0:
        cause = cause._replace(detail=found["message"][at:].partition("\n")[0].partition(" (at /")[0])
    return headline(cause)
