"""Read the lines of results.jsonl."""

import json
from collections.abc import Iterator
from json.decoder import scanstring  # type: ignore[attr-defined]
from pathlib import Path

from apitest.core.errors import UsageError
from apitest.core.records import RESULTS, Record, Result
from apitest.core.verdict import GRAVITY

_BEFORE_CONFIG, _BEFORE_CATEGORY = '{"config":"', ',"category":"'


def unexcused(result: Result) -> Result:
    """The result as it was before a known-failures file was applied."""
    if result.category != "known" and '"excused":true' not in result.encoded:
        return result
    record = result.record()
    record.pop("known", None)
    record.pop("known_ids", None)
    for found in record["findings"]:
        found.pop("excused", None)
    return Result.of(record | {"category": record["findings"][0]["category"]})


def _skim(line: str) -> Result:
    """Decodes only the first two fields, which makes resuming several times faster."""
    if line.startswith(_BEFORE_CONFIG) and line.endswith("}") and line.find(_BEFORE_CONFIG, 1) < 0:
        config, end = scanstring(line, len(_BEFORE_CONFIG))
        if line.startswith(_BEFORE_CATEGORY, end):
            return Result(config, scanstring(line, end + len(_BEFORE_CATEGORY))[0], line)
    return Result.of(json.loads(line))


def read_results(directory: str | Path) -> Iterator[Result]:
    """A log directory's results. A last line without its newline was torn, and does not count."""
    path = Path(directory) / RESULTS
    try:
        with path.open(encoding="utf-8", errors="replace") as stream:
            for number, line in enumerate(stream, 1):
                if line[-1] != "\n" or line.isspace():
                    continue
                try:
                    result = _skim(line[:-1])
                    if result.category not in GRAVITY:
                        raise ValueError
                except (ValueError, KeyError, TypeError):
                    raise UsageError(
                        f"{path}:{number} is not a record. Delete that line, and its case will run again."
                    ) from None
                yield result
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error


def read_records(directory: str | Path) -> Iterator[Record]:
    """A log directory's records, also while its sweep is running. docs/logs.md lists the fields."""
    return (result.record() for result in read_results(directory))
