"""One server's workspaces: who gets which, their jobs, the demo, and tidying up after visitors."""

import hashlib
import os
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from mfdash.errors import InputError
from mfdash.monitor import Monitor
from mfdash.workspace import demo
from mfdash.workspace.hosting import SAMPLE, Hosting
from mfdash.workspace.queue import Job, Queue
from mfdash.workspace.shares import Share, Shares
from mfdash.workspace.store import LinkedRun, Workspace

LOCAL = "local"
IDLE_SECONDS = 900  # after which even a tab that is still open gives up its memory
VISIT_SECONDS = 3600  # how long the folder of a visitor without a cookie outlasts their last tab


@dataclass(eq=False)
class OpenWorkspace:
    """A workspace in use, with the latest job of each kind."""

    name: str
    workspace: Workspace
    jobs: dict[str, Job] = field(default_factory=dict)
    sessions: set[str] = field(default_factory=set)
    seen: float = field(default_factory=time.time)

    def active_jobs(self) -> list[Job]:
        return [job for job in list(self.jobs.values()) if job.active]


class Host:
    def __init__(self, hosting: Hosting) -> None:
        self.hosting = hosting
        self.queue = Queue(hosting.limits.max_running)
        self.shares = Shares(hosting.home / "shares")
        self.demo: LinkedRun | None = None
        self._lock = threading.RLock()
        self._opened: dict[str, OpenWorkspace] = {}
        if hosting.demo == SAMPLE:
            self.demo = demo.kept_sample(hosting.home / "demo" / "sample")
        elif hosting.demo:
            self.demo = demo.from_file(hosting.home / "demo" / "model", hosting.demo, hosting.demo_users)

    @property
    def demo_pending(self) -> bool:
        return self.hosting.demo == SAMPLE and self.demo is None

    def train_demo(self) -> None:
        if self.demo_pending:
            self.demo = demo.train_sample(self.hosting.home / "demo" / "sample")

    def name_for(self, key: str, lasting: bool) -> str:
        """The folder for a visitor's key. It is named by a hash, so that the disk holds no key."""
        if self.hosting.local:
            return LOCAL
        return f"{'visitors' if lasting else 'visits'}/{hashlib.sha256(key.encode()).hexdigest()[:32]}"

    def open(self, name: str, session: str) -> OpenWorkspace:
        with self._lock:
            opened = self._open(name, session)
            opened.workspace.linked = self.demo
            self._touch(name)
            return opened

    def open_shared(self, share: Share, session: str) -> OpenWorkspace:
        """A read-only workspace that holds the shared run and nothing else."""
        with self._lock:
            name = f"shares/{share.token}"
            if name not in self._opened:
                linked = LinkedRun(Workspace(self.hosting.home / share.workspace), share.run, share.shows_users)
                self._opened[name] = OpenWorkspace(name, Workspace(None, linked=linked))
            return self._open(name, session)

    def start(
        self,
        opened: OpenWorkspace,
        kind: str,
        title: str,
        work: Callable[[Monitor], Any],
        about: str = "",
        light: bool = False,
    ) -> Job:
        """Queue a job, unless the same one is already under way."""
        if opened.workspace.folder is None:
            raise InputError("This link is read-only.")
        with self._lock:
            if (job := opened.jobs.get(kind)) and job.active:
                if job.about != about:
                    raise InputError(f"“{job.title}” is still under way. Let it finish, or stop it first.")
                return job
            if len(opened.active_jobs()) >= (most := self.hosting.limits.max_jobs):
                raise InputError(f"This server allows {most:.0f} at a time of your jobs. Let one finish, or stop it.")
            job = opened.jobs[kind] = Job(opened.name, title, work, about, light)
            self.queue.submit(job)
            return job

    def delete(self, opened: OpenWorkspace, id: str) -> None:
        """Remove a data set or run, with its links and jobs."""
        for kind, job in list(opened.jobs.items()):
            if job.about.startswith(id):
                if job.active:
                    raise InputError(f"“{job.title}” is still working on it. Stop that first.")
                del opened.jobs[kind]
        self.shares.revoke(opened.name, id)
        opened.workspace.delete(id)

    def tidy(self, connected: Callable[[str], bool]) -> bool:
        """Forget visitors who have left and delete what has expired. Says whether any memory was let go."""
        freed, now = False, time.time()
        with self._lock:
            for name, opened in list(self._opened.items()):
                opened.sessions = set(filter(connected, opened.sessions))
                if opened.active_jobs():
                    opened.seen = now
                elif not opened.sessions:
                    self._opened.pop(name).workspace.release()
                    opened.jobs.clear()
                    freed = True
                elif now - opened.seen > IDLE_SECONDS:
                    opened.workspace.release()
                    if not self.hosting.local:
                        opened.jobs.clear()  # their results may hold an upload
                    opened.seen, freed = now, True
            self._expire("visits", VISIT_SECONDS)
            if self.hosting.expire_hours:
                self._expire("visitors", self.hosting.expire_hours * 3600)
        return freed

    def sessions(self) -> set[str]:
        with self._lock:
            return {session for opened in self._opened.values() for session in opened.sessions}

    def _open(self, name: str, session: str) -> OpenWorkspace:
        if name not in self._opened:
            self._opened[name] = OpenWorkspace(
                name, Workspace(self.hosting.home / name, self.hosting.limits.max_disk_mb * 1e6)
            )
        opened = self._opened[name]
        opened.sessions.add(session)
        opened.seen = time.time()
        return opened

    def _touch(self, name: str) -> None:
        with suppress(OSError):  # there is no folder until something is saved
            os.utime(self.hosting.home / name)

    def _expire(self, group: str, seconds: float) -> None:
        for folder in (self.hosting.home / group).glob("*/"):
            name = f"{group}/{folder.name}"
            if name in self._opened:
                self._touch(name)
            elif time.time() - folder.stat().st_mtime > seconds:
                self.shares.revoke(name)
                shutil.rmtree(folder, ignore_errors=True)


_hosts = cache(Host)
_hosts_lock = threading.Lock()


def host() -> Host:
    with _hosts_lock:
        return _hosts(Hosting.from_environment())
