"""Collect a config file as one pytest test a line."""

import shlex
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import pytest

from apitest.cli.options import (
    add_fail_on_argument,
    add_resource_arguments,
    add_settings_arguments,
    resources_from,
    settings_from,
)
from apitest.cli.sources import known_file
from apitest.config.files import Line, read_lines
from apitest.config.names import api_of
from apitest.core.errors import UsageError
from apitest.core.records import Record, Result
from apitest.core.text import printable
from apitest.core.verdict import CATEGORIES, FAILING
from apitest.sweep.details import describe_record
from apitest.sweep.known import KnownFailures
from apitest.sweep.pool import Pool
from apitest.sweep.severity import counts_as_failure, worst_severity
from apitest.sweep.tally import why_nothing_was_checked


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


class ConfigLines:
    """The session's settings, and its one warm worker."""

    def __init__(self, config: pytest.Config) -> None:
        parser = _Parser(add_help=False)
        add_settings_arguments(parser)
        add_resource_arguments(parser)
        parser.add_argument("--known", type=known_file)
        add_fail_on_argument(parser.add_argument)
        try:
            options = shlex.split(config.getoption("apitest_options"))
            args = parser.parse_args([*options, f"--mode={config.getoption('apitest')}"])
            self.settings, self.fail_on = settings_from(args), args.fail_on
            self._known = KnownFailures(args.known, self.settings) if args.known else None
        except (UsageError, ValueError) as error:
            raise pytest.UsageError(f"apitest: {error}") from None
        self._resources = replace(resources_from(args), workers=1)
        self._pool: Pool | None = None
        self._categories: Counter[str] = Counter()
        self._problem: str | None = None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> "ConfigFile | None":
        is_named = file_path.suffix == ".txt" and parent.session.isinitpath(file_path)
        if is_named or any(map(file_path.match, parent.config.getini("apitest_files"))):
            return ConfigFile.from_parent(parent, path=file_path, plugin=self)
        return None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Counts from the reports, which pytest-xdist brings together from its processes."""
        if report.when == "call" and (category := dict(report.user_properties).get("category")) in CATEGORIES:
            self._categories[str(category)] += 1

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        is_xdist_worker = hasattr(session.config, "workerinput")
        if self._categories and session.exitstatus == pytest.ExitCode.OK and not is_xdist_worker:
            self._problem = why_nothing_was_checked(self._categories)
            if self._problem:
                session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._problem:
            terminalreporter.write_line(f"apitest: {self._problem}", red=True)

    def pytest_unconfigure(self) -> None:
        if self._pool:
            self._pool.close()

    def check(self, line: Line) -> Record:
        try:
            self._pool = self._pool or Pool(self.settings, self._resources)
            (record,) = self._pool.check([line])
        except UsageError as error:
            pytest.exit(f"apitest: {error}", pytest.ExitCode.USAGE_ERROR)
        return self._known.apply(Result.of(record)).record() if self._known else record


class ConfigFile(pytest.File):
    def __init__(self, *, plugin: ConfigLines, **node: Any) -> None:
        super().__init__(**node)
        self._plugin = plugin

    def collect(self) -> Iterator["ConfigTest"]:
        try:
            for line in read_lines([str(self.path)]):
                name = f"{line.number}-{printable(api_of(line.config))}"
                yield ConfigTest.from_parent(self, name=name, line=line, plugin=self._plugin)
        except UsageError as error:
            raise self.CollectError(str(error)) from None


class ConfigTest(pytest.Item):
    def __init__(self, *, line: Line, plugin: ConfigLines, **node: Any) -> None:
        super().__init__(**node)
        self._line, self._plugin = line, plugin

    def runtest(self) -> None:
        record = self._plugin.check(self._line)
        category = record["category"]
        self.user_properties.append(("category", category))
        if category in FAILING:
            severity, fail_on = worst_severity(record, self._plugin.settings.invalid), self._plugin.fail_on
            if severity and not counts_as_failure(severity, fail_on):
                pytest.xfail(f"{category} of severity {severity}, under --fail-on {fail_on}")
            pytest.fail(describe_record(record, self._plugin.settings), pytrace=False)
        if category == "known":
            pytest.xfail(printable("; ".join(record["known"])))
        if category != "pass":
            # The check was not made in full, which must not look like a pass.
            reason = printable(f"{category}: {record['message'][:200]}")
            raise pytest.skip.Exception(reason, _use_item_location=True)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._line.number - 1, self.name
