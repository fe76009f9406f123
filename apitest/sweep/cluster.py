"""A sweep over the workers of a Dask cluster. Each runs a `Pool`; Dask finds them and carries messages."""

import contextlib
import logging
import pickle
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from apitest.config.files import Line
from apitest.core.errors import UsageError
from apitest.core.records import Result
from apitest.settings import Settings
from apitest.sweep import node
from apitest.sweep.manifest import FILE_SETTINGS, files_of, read_file, version_differences
from apitest.workers.devices import default_device
from apitest.workers.resources import Resources

LEASE_SECONDS = 20.0
_CONNECT_SECONDS = 10.0
_NO_NODE_SECONDS = 300.0
_ROLL_CALL_SECONDS = 1.0
_PAUSE = 0.01
_MOST_HELD = 20_000
_LOST = "was lost, and the others take its work."


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise UsageError("--cluster needs Dask: pip install distributed") from error
    # What goes wrong is reported here, once.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot reach a Dask scheduler at {address}: {error}") from error


def cluster_device(address: str, mode: str, resources: Resources) -> str:
    """The default device of the nodes, which this machine need not have."""
    with _connect(address) as client:
        try:
            return client.submit(default_device, mode, resources, pure=False).result(_NO_NODE_SECONDS)
        except Exception as error:
            raise UsageError(
                f"No node of {address} could tell its device ({error!r}). Pass --device."
            ) from error


@dataclass
class _Remote:
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    future: Any = None
    workers: int = 0
    """0 until the node is ready."""
    held: dict[str, Line] = field(default_factory=dict)
    recently_done: int = 0


class Cluster:
    """Has the part of `Pool`'s interface that a sweep uses."""

    def __init__(
        self, address: str, settings: Settings, resources: Resources, notify: Callable[[str], None]
    ) -> None:
        files = {
            setting: [(Path(path).name, read_file(path)) for path in files_of(settings, setting)]
            for setting in FILE_SETTINGS
        }
        self._order = node.Order(settings, resources, files, LEASE_SECONDS)
        self._address, self._notify = address, notify
        self._client = _connect(address)
        self._remotes: dict[str, _Remote] = {}
        self._unfit: dict[str, str] = {}
        self._description: dict[str, Any] | None = None
        self._source: Iterator[Line] = iter(())
        self._returned: deque[Line] = deque()
        self._called_roll = 0.0
        self._alone_since: float | None = None

    def close(self) -> None:
        with contextlib.suppress(Exception):  # Failing this, the nodes' leases run out.
            futures = [self._submit(at, node.dismiss, remote.key) for at, remote in self._remotes.items()]
            for future in futures:
                future.result(_CONNECT_SECONDS)
        with contextlib.suppress(Exception):
            self._client.close(_CONNECT_SECONDS)

    def prepare(self, cases: int) -> None:
        self._call_roll()

    def describe(self) -> dict[str, Any]:
        while self._description is None:
            self._turn()
        return self._description | {"cluster": self._address}

    def run(self, lines: Iterable[Line]) -> Iterator[list[Result]]:
        self._source = iter(lines)
        while self._has_unsent() or any(remote.held for remote in self._remotes.values()):
            yield self._turn()
        yield []

    def _has_unsent(self) -> bool:
        if not self._returned:
            self._returned.extend(islice(self._source, 1))
        return bool(self._returned)

    def _submit(self, address: str, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._client.submit(function, *arguments, workers=[address], pure=False)

    def _turn(self) -> list[Result]:
        if time.monotonic() - self._called_roll > _ROLL_CALL_SECONDS:
            self._call_roll()
        answered = [address for address, remote in self._remotes.items() if remote.future.done()]
        if not answered:
            time.sleep(_PAUSE)
        return [result for address in answered for result in self._hear(address)]

    def _call_roll(self) -> None:
        try:
            present = set(self._client.nthreads())
        except Exception as error:
            raise self._scheduler_lost() from error
        self._called_roll = now = time.monotonic()
        for address in set(self._remotes) - present:
            self._drop(address, _LOST)
        for address in present - set(self._remotes) - set(self._unfit):
            self._remotes[address] = _Remote()
            self._ask(address, self._order)
        if self._remotes:
            self._alone_since = None
        elif present:
            raise UsageError(f"No node of the cluster can do this run. {self._unfit[present.pop()]}")
        elif self._alone_since is None:
            self._alone_since = now
            self._notify(f"The cluster has no node. Waiting {_NO_NODE_SECONDS:.0f} s for one.")
        elif now - self._alone_since > _NO_NODE_SECONDS:
            raise UsageError("The cluster has no node. Start some, and run the same command again.")

    def _scheduler_lost(self) -> UsageError:
        return UsageError(f"The scheduler at {self._address} was lost. Run again with the same --log-dir.")

    def _drop(self, address: str, why: str | None) -> None:
        self._returned.extend(self._remotes.pop(address).held.values())
        if why:
            self._notify(f"Node {address} {why}")

    def _reject(self, address: str, cause: str) -> None:
        self._unfit[address] = cause
        self._drop(address, f"is left out: {cause}")

    def _hear(self, address: str) -> list[Result]:
        remote = self._remotes[address]
        if remote.future.status == "error" and isinstance(error := remote.future.exception(), ImportError):
            self._reject(address, f"apitest is not installed there ({error}).")
            return []
        reply: node.Reply | None = None
        with contextlib.suppress(Exception):
            reply = remote.future.result(_CONNECT_SECONDS)
        if reply is None:
            # If it is still there, the next roll call starts it afresh.
            self._drop(address, _LOST if remote.held else None)
            return []
        for notice in reply.notices:
            self._notify(f"Node {address}: {notice}")
        results = [result for result in reply.results if remote.held.pop(result.config, None)]
        self._returned.extend(remote.held.pop(line.config) for line in reply.given_back)
        remote.recently_done = len(results)
        failure = reply.failure
        if reply.description:
            self._description = self._description or reply.description
            remote.workers = reply.description["workers"]
            failure = "; ".join(version_differences(self._description, reply.description)) or failure
        if failure:
            self._reject(address, failure)
        else:
            self._ask(address)
        return results

    def _ask(self, address: str, order: node.Order | None = None) -> None:
        remote = self._remotes[address]
        room = min(2 * remote.workers + 4 * remote.recently_done, _MOST_HELD) - len(remote.held)
        lines = [self._returned.popleft() for _ in range(min(room, len(self._returned)))]
        lines += islice(self._source, max(room - len(lines), 0))
        others_idle = any(
            len(other.held) < other.workers for other in self._remotes.values() if other is not remote
        )
        surplus = (
            len(remote.held) - remote.workers if others_idle and not lines and not self._has_unsent() else 0
        )
        remote.held.update((line.config, line) for line in lines)
        # As bytes, since Dask would look through every line for tasks.
        request = pickle.dumps((order, lines, max((surplus + 1) // 2, 0)))
        try:
            remote.future = self._submit(address, node.exchange, remote.key, request)
        except Exception as error:
            raise self._scheduler_lost() from error
