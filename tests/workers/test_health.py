"""What is said of devices that cannot start a worker."""

import pytest

from apitest.core.errors import UsageError
from apitest.workers.devices import Gpu
from apitest.workers.health import Health

FIRST, SECOND = Gpu(0), Gpu(1)


@pytest.mark.parametrize(
    ("first_cause", "notices"), [("no plugin", []), ("busy", ["NPU 0 could not start a worker: busy"])]
)
def test_no_device_is_called_retired_when_none_starts(first_cause, notices):
    health = Health([FIRST, SECOND], "npu", (said := []).append)
    health.failed_to_start(FIRST, first_cause)
    with pytest.raises(UsageError, match="no plugin"):
        health.failed_to_start(SECOND, "no plugin")
    assert said == notices


def test_a_device_is_called_retired_once_another_can_take_its_work():
    health = Health([FIRST, SECOND], "xpu", (said := []).append)
    health.failed_to_start(FIRST, "busy")
    assert (health.newly_retired(), said) == ([FIRST], [])
    health.started(SECOND)
    health.started(SECOND)
    assert said == ["XPU 0 is retired, and the others take its work: busy"]
