"""A cluster's node: a `Pool` that lives in a Dask worker, and trades lines for results."""

import contextlib
import os
import pickle
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from apitest.config.files import Line
from apitest.core.errors import UsageError
from apitest.core.records import Result
from apitest.settings import Settings
from apitest.sweep.pool import Pool
from apitest.workers.resources import Resources

_REPLY_SECONDS = 0.2
_DASK_TRIM_THRESHOLD = "65536"


@dataclass(frozen=True)
class Order:
    settings: Settings
    resources: Resources
    files: dict[str, list[tuple[str, bytes]]]
    """The name and content of each file, for the settings that name files."""
    lease: float
    """Seconds without a word from the run, after which it is taken to be dead."""


@dataclass
class Reply:
    description: dict[str, Any] | None = None
    results: list[Result] = field(default_factory=list)
    given_back: list[Line] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    failure: str | None = None
    """Why this node can do no work."""


class _Node(threading.Thread):
    def __init__(self, key: str, order: Order) -> None:
        super().__init__(name=f"apitest-{key}", daemon=True)
        self._key, self._order = key, order
        self._changed = threading.Condition()
        self._inbox: deque[Line] = deque()
        self._reply = Reply()
        self._wanted_back = 0
        self._idle = False
        self.expires = time.monotonic() + order.lease

    def exchange(self, lines: list[Line], wanted_back: int) -> Reply:
        with self._changed:
            self.expires = time.monotonic() + self._order.lease
            self._inbox.extend(lines)
            self._wanted_back = wanted_back
            self._changed.notify_all()
            self._changed.wait_for(self._has_urgent_news, _REPLY_SECONDS)
            reply, self._reply = self._reply, Reply()
        return reply

    def _has_urgent_news(self) -> bool:
        reply = self._reply
        return bool(reply.failure or reply.description or (reply.results and self._idle and not self._inbox))

    def __iter__(self) -> Iterator[Line]:
        return self

    def __next__(self) -> Line:
        if not self._inbox:
            raise StopIteration
        return self._inbox.popleft()

    def run(self) -> None:
        # Dask's nanny sets this for its own sake, and workers would take it for the user's choice.
        if os.environ.get("MALLOC_TRIM_THRESHOLD_") == _DASK_TRIM_THRESHOLD:
            del os.environ["MALLOC_TRIM_THRESHOLD_"]
        try:
            with (
                self._local_settings() as settings,
                Pool(settings, self._order.resources, self._notify) as pool,
            ):
                self._serve(pool)
        except Exception as error:
            with self._changed:
                self._reply.failure = str(error) if isinstance(error, UsageError) else repr(error)
                self._changed.notify_all()
                while self._is_wanted():
                    self._changed.wait(_REPLY_SECONDS)
        finally:
            _NODES.pop(self._key, None)

    def _is_wanted(self) -> bool:
        return time.monotonic() < self.expires

    def _notify(self, notice: str) -> None:
        with self._changed:
            self._reply.notices.append(notice)

    def _serve(self, pool: Pool) -> None:
        description = pool.describe()
        with self._changed:
            self._reply.description = description
        while self._is_wanted():
            for results in pool.run(self):
                with self._changed:
                    self._reply.results += results
                    if self._wanted_back:
                        self._reply.given_back += pool.withdraw(self._wanted_back)
                        self._wanted_back = 0
                if not self._is_wanted():
                    return
            with self._changed:
                self._idle = True
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._inbox, _REPLY_SECONDS)
                self._idle = False

    @contextlib.contextmanager
    def _local_settings(self) -> Iterator[Settings]:
        settings = self._order.settings
        with contextlib.ExitStack() as stack:
            for setting, files in self._order.files.items():
                paths = []
                for name, content in files:
                    path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="apitest-")), name)
                    path.write_bytes(content)
                    paths.append(str(path))
                if paths:
                    local: Any = paths[0] if isinstance(getattr(settings, setting), str) else tuple(paths)
                    settings = replace(settings, **{setting: local})
            yield settings


_NODES: dict[str, _Node] = {}


def exchange(key: str, request: bytes) -> Reply | None:
    """None when the node is gone with the cases that it held: Dask restarted it, or its lease ran out."""
    order, lines, wanted_back = pickle.loads(request)
    if order:
        _NODES[key] = _Node(key, order)
        _NODES[key].start()
    node = _NODES.get(key)
    return node.exchange(lines, wanted_back) if node else None


def dismiss(key: str) -> None:
    if node := _NODES.get(key):
        node.expires = 0
        node.join(5)
