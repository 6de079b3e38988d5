"""Keeps the live model in step with the store and with its file. What waits on a disk runs in a thread."""

import asyncio
import logging
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from mfdash.errors import InputError
from mfdash.models.model import load
from mfdash.service.lists import warm_up
from mfdash.service.live import Live
from mfdash.service.metrics import Metrics
from mfdash.service.store import Store, StoreError, Write

POLL = 0.25  # seconds between looks at the store, and at the model's file
WRITE_PATIENCE, READ_PATIENCE = 8.0, 0.25
MOST_WAITING = 100_000  # rows

log = logging.getLogger("mfdash")


class Keeper:
    """Writes that arrive together share one commit. Only the event loop changes `live`, and only between requests."""

    def __init__(self, path: Path, store: Store) -> None:
        self._path, self._store, self._stamp = path, store, _stamp(path)
        self.live = self._loaded()
        self.metrics = Metrics()
        self.trouble: str | None = None  # why the last exchange with the store failed
        self._incoming: Live | None = None
        self._writes: list[tuple[Write, asyncio.Future[None]]] = []
        self._readers: list[asyncio.Future[None]] = []
        self._is_lagging = False
        self._wanted = asyncio.Event()
        self._thread = ThreadPoolExecutor(1, "mfdash-store")

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self.metrics.took_up(self.live.model)
        tasks = [asyncio.create_task(work) for work in (self._follow_store(), self._watch_file())]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()

    async def write(self, write: Write) -> None:
        """Returns once it is on disk and in `live`."""
        if sum(waiting.size for waiting, _ in self._writes) > MOST_WAITING:
            raise StoreError("Too many writes are waiting for the store.")
        self._writes.append((write, done := asyncio.get_running_loop().create_future()))
        self._wanted.set()
        try:
            await asyncio.wait_for(done, WRITE_PATIENCE)
        except TimeoutError:
            raise StoreError(f"The store {self._store.name} did not answer in time.") from None

    async def current(self) -> Live:
        """With what other processes have acknowledged by now, unless the store is too slow to say."""
        if self._store.is_shared and not self._is_lagging:
            self._readers.append(caught_up := asyncio.get_running_loop().create_future())
            self._wanted.set()
            try:
                await asyncio.wait_for(caught_up, READ_PATIENCE)
            except TimeoutError:
                self._is_lagging = True
        return self.live

    async def _follow_store(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            timer = loop.call_later(POLL, self._wanted.set)
            await self._wanted.wait()
            timer.cancel()
            self._wanted.clear()
            writes, readers = [(write, done) for write, done in self._writes if not done.done()], self._readers
            self._writes, self._readers = [], []
            failure = await self._exchange([write for write, _ in writes])
            for _, done in writes:
                if not done.done():
                    done.set_exception(StoreError(failure)) if failure else done.set_result(None)
            for reader in readers:
                if not reader.done():
                    reader.set_result(None)

    async def _exchange(self, writes: list[Write]) -> str | None:
        """Why it failed, if it did. A new model takes over here, once it has caught up with the store."""
        live = self._incoming or self.live
        try:
            loop = asyncio.get_running_loop()
            live.apply(await loop.run_in_executor(self._thread, self._store.exchange, writes, live.last))
        except StoreError as error:
            failure: str | None = str(error)
        except Exception:  # the next write must still be served
            log.exception("The store's changes could not be taken in.")
            failure = "The store's changes could not be taken in."
        else:
            failure = None
            if live is not self.live:
                self.live, self._incoming = live, None if self._incoming is live else self._incoming
                self.metrics.took_up(live.model)
                log.info("Took up the new %s.", self._path.name)
        if failure and not self.trouble:
            log.error("%s Lists go on, and writes get a 503.", failure)
        self.trouble, self._is_lagging = failure, failure is not None
        self.metrics.store_is_up.set(failure is None)
        return failure

    async def _watch_file(self) -> None:
        while True:
            await asyncio.sleep(POLL)
            if (stamp := _stamp(self._path)) == self._stamp or self.trouble:
                continue
            await asyncio.sleep(POLL)
            if stamp != _stamp(self._path):  # it is still being copied
                continue
            try:
                self._incoming = await asyncio.to_thread(self._loaded)
            except StoreError:
                continue
            except Exception as error:
                log.error("%s The old model goes on.", error, exc_info=not isinstance(error, InputError))
                self.metrics.refused_models.inc()
            self._stamp = stamp
            self._wanted.set()

    def _loaded(self) -> Live:
        warm_up(live := Live(load(self._path), self._store))
        return live


def _stamp(path: Path) -> tuple[int, ...] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None
