"""Check a line in this process, optionally with a fault planted in Paddle."""

from apitest.config.files import Line
from apitest.modes.checker import Checker
from apitest.settings import Settings


def check(config, mode="accuracy", **settings):
    return Checker(Settings(mode, **settings)).check(Line(config, "test", 1))


def symptoms(verdict):
    return [(finding.stage, finding.symptom) for finding in verdict.findings]
