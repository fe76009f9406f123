"""Any device that Paddle can use, against the CPU."""

from dataclasses import replace

from apitest.core.errors import UsageError
from apitest.core.outcome import Outcome
from apitest.modes.peers import Peers
from apitest.runners.placed import CpuRunner, PlacedRunner
from apitest.settings import Settings


class DeviceVsCpu(Peers):
    runs_plain_dygraph = True

    def __init__(self, settings: Settings) -> None:
        if settings.device == "cpu":
            raise UsageError(
                "--mode device_vs_cpu would compare the CPU with itself. Name a device that this build of "
                "Paddle can use: --device gpu, xpu or a custom device's name."
            )
        super().__init__(settings, PlacedRunner(settings.device, settings.amp), CpuRunner())
        # Autocast does nothing on a CPU, which so becomes a full-precision reference.
        self._sides = replace(self._sides, trusted=settings.amp)

    def under_autocast(self, actual: Outcome, expected: Outcome) -> Outcome:
        return actual
