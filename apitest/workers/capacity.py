"""Share memory among workers. Each worker has an equal share, and a big case takes several shares."""

import math
import time
from typing import Any

from apitest.core.errors import UsageError
from apitest.modes import MODES
from apitest.settings import Settings
from apitest.workers import machine
from apitest.workers.devices import Gpu, select_devices
from apitest.workers.link import Allowance, Need
from apitest.workers.machine import GB, gigabytes
from apitest.workers.resources import Resources
from apitest.workers.solo import SoloCase
from apitest.workers.worker import Worker

_USABLE = 0.85
_LEAST_SHARE = GB // 2
_WORTH_KILLING = GB // 4
_LONGEST_WAIT = 60.0
"""Seconds that a big case waits for memory that other programs hold, before it is tried anyway."""


class Capacity:
    def __init__(self, settings: Settings, resources: Resources) -> None:
        available = machine.available_memory()
        self.budget = int(resources.memory * GB if resources.memory else available * _USABLE)
        # Room for what workers can touch between two looks at them.
        self._reserve = min(available * (1 - _USABLE) / 2, 8 * GB)
        self.gpus = select_devices(settings.device, resources.gpus)
        if not self.gpus and (resources.gpus or resources.workers_per_gpu or resources.sanitizer):
            raise UsageError("--gpus, --workers-per-gpu and --sanitizer cannot go with --device cpu.")
        if self.gpus and resources.workers_per_gpu:
            count = min(resources.workers_per_gpu * len(self.gpus), resources.workers or 1 << 30)
        else:
            by_default = len(self.gpus) or min(machine.cores(), max(self.budget // _LEAST_SHARE, 1))
            count = resources.workers or by_default
        if MODES[settings.mode].exclusive:
            count = min(count, len(self.gpus) or 1)
        del self.gpus[count:]
        self.workers = [Worker(self.gpus[at % len(self.gpus)] if self.gpus else None) for at in range(count)]

    def describe(self) -> dict[str, Any]:
        gpus = [{"index": gpu.index, "name": gpu.name, "uuid": gpu.uuid} for gpu in self.gpus]
        return {"workers": len(self.workers), "gpus": gpus}

    def remove(self, gpu: Gpu) -> None:
        self.gpus.remove(gpu)
        self.workers[:] = [worker for worker in self.workers if worker.gpu != gpu]

    def _workers_on(self, gpu: Gpu | None) -> list[Worker]:
        return [worker for worker in self.workers if worker.gpu == gpu]

    def _device_share(self, gpu: Gpu | None) -> float:
        return gpu.memory * _USABLE / len(self._workers_on(gpu)) if gpu else math.inf

    def allowance(self, worker: Worker) -> Allowance:
        if worker.solo:
            return Allowance(math.inf, math.inf, self.budget)
        return Allowance(self.budget / len(self.workers), self._device_share(worker.gpu), self.budget)

    def refusal(self, need: Need) -> str | None:
        """Why a case could not run even alone."""
        device = max((gpu.memory * _USABLE for gpu in self.gpus), default=math.inf)
        for least, most, kind in ((need.least_host, self.budget, "host"), (need.least_device, device, "GPU")):
            if least > most:
                return (
                    f"It needs at least {gigabytes(least)} of {kind} memory; the run has {gigabytes(most)}."
                )
        return None

    def _devices_for(self, solo: SoloCase) -> list[Gpu | None]:
        wanted = min(solo.need.device / _USABLE, max((gpu.memory for gpu in self.gpus), default=0))
        fitting: list[Gpu | None] = [gpu for gpu in self.gpus if gpu.memory >= wanted]
        return [gpu for gpu in fitting if gpu != solo.avoid] or fitting or [None]

    def _shares_needed(self, solo: SoloCase) -> int:
        share = 1 if solo.whole_host else min(solo.need.host / self.budget, 1)
        return max(math.ceil(share * len(self.workers)), 1)

    def claim(self, solo: SoloCase) -> list[Worker]:
        """The worker to run a case in and those that must stay empty for it; none if it has to wait."""
        free = [worker for worker in self.workers if worker.free]
        free.sort(
            key=lambda worker: (
                (worker.batches > 0, not worker.ready) if solo.fresh_worker else (not worker.ready,)
            )
        )
        devices = self._devices_for(solo)
        for gpu in dict.fromkeys(worker.gpu for worker in free if worker.gpu in devices):
            on_gpu = len(self._workers_on(gpu))
            wanted = on_gpu if solo.whole_device else math.ceil(solo.need.device / self._device_share(gpu))
            wanted = min(max(wanted, 1), on_gpu)
            claimed = [worker for worker in free if worker.gpu == gpu][:wanted]
            if len(claimed) == wanted and len(free) >= self._shares_needed(solo):
                others = sorted(
                    (worker for worker in free if worker not in claimed), key=lambda w: bool(w.process)
                )
                claimed += others[: max(self._shares_needed(solo) - wanted, 0)]
                if self._is_free_now(solo, claimed):
                    return claimed
        return []

    def _is_free_now(self, solo: SoloCase, workers: list[Worker]) -> bool:
        if not solo.need.host:
            return True
        solo.waiting_since = solo.waiting_since or time.monotonic()
        if time.monotonic() - solo.waiting_since > _LONGEST_WAIT:
            return True
        gpu = workers[0].gpu
        # NVML cannot tell our own workers' cached memory from other programs'.
        unused_gpu = gpu and not any(worker.batches for worker in self._workers_on(gpu))
        if gpu and unused_gpu and gpu.free_memory() < min(solo.need.device, gpu.memory * _USABLE):
            return False
        room = machine.available_memory() + sum(map(Worker.growth, workers)) - self._reserve
        return room >= min(solo.need.host, self.budget)

    def not_needed_by(self, solo: SoloCase, free: list[Worker]) -> list[Worker]:
        """The free workers that may take other work while `solo` waits."""
        devices = self._devices_for(solo)
        return (
            [] if self._shares_needed(solo) > 1 else [worker for worker in free if worker.gpu not in devices]
        )

    def over_budget(self) -> tuple[Worker, str] | None:
        """The worker to kill before the kernel has to, and why."""
        growth = {worker: worker.growth() for worker in self.workers if worker.ready}
        greediest = max(growth, key=growth.__getitem__, default=None)
        if greediest is None or growth[greediest] < min(_WORTH_KILLING, self.budget / len(self.workers)):
            return None
        held = f"The worker was stopped when it held {gigabytes(growth[greediest])}"
        if sum(growth.values()) > self.budget:
            return greediest, f"{held}; the run has {gigabytes(self.budget)}."
        if (available := machine.available_memory()) < self._reserve:
            return greediest, f"{held} and the machine had {gigabytes(available)} left."
        return None
