"""A real `mfdash serve` and a real PostgreSQL, each on loopback."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import requests
import sqlalchemy as sa
from gorse import Gorse

from tests.needs import missing

ROOT = Path(__file__).parents[1]
KEY = "a-key-for-tests"
PASSWORD = "s3cret-word"


def environment(**more):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("MFDASH_")}
    return inherited | {"PYTHONPATH": str(ROOT), "NO_PROXY": "127.0.0.1"} | more


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.05)
    return found


class RunningService:
    def __init__(self, model, store=None, key=KEY):
        self.model, self.key = Path(model), key
        self.store = store or f"sqlite:///{model}.sqlite"
        self._command = [sys.executable, "-m", "mfdash", "serve", str(model), "--port", "0"]
        self._command += ["--store", store] if store else []
        self.http = requests.Session()
        self.http.trust_env = False

    def start(self):
        with tempfile.NamedTemporaryFile(dir=self.model.parent, suffix=".log", delete=False) as log:
            self._log = Path(log.name)
            variables = environment(MFDASH_API_KEY=self.key or "")
            self.process = subprocess.Popen(self._command, env=variables, stdout=log, stderr=log)
        try:
            eventually(lambda: "Serving" in self.printed or self.process.poll() is not None, 300)
            assert self.process.poll() is None, self.printed
        except AssertionError:
            self.process.kill()
            raise
        self.url = re.search(r"http://127\.0\.0\.1:\d+", self.printed)[0]
        self.client = Gorse(self.url, self.key, timeout=30)
        self.call("GET", "/api/health/ready")
        return self

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def printed(self):
        return self._log.read_text()

    def call(self, method, path, body=None, headers=None, **options):
        headers = {"X-API-Key": self.key} | (headers or {})
        return self.http.request(method, self.url + path, json=body, headers=headers, timeout=30, **options)

    def ids(self, user, category="", **options):
        return [one.id for one in self.client.get_recommend(user, category, **options)]

    def metric(self, name):
        return float(re.search(rf"^{re.escape(name)} (\S+)", self.call("GET", "/metrics").text, re.MULTILINE)[1])

    def stored(self, query):
        engine = sa.create_engine(self.store.replace("postgresql:", "postgresql+psycopg:"), poolclass=sa.NullPool)
        with engine.connect() as connection:
            return [tuple(row) for row in connection.execute(sa.text(query))]


class Postgres:
    """A cluster of its own, so that a test can stop it. PostgreSQL refuses to run as root."""

    def __init__(self):
        found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
        initdb = next(filter(None, found), None) or missing("postgresql", "This test needs PostgreSQL.")
        self._programs, self._folder = Path(initdb).resolve().parent, Path(tempfile.mkdtemp())
        self._account = {"user": "nobody"} if os.geteuid() == 0 else {}
        (self._folder / "password").write_text(PASSWORD)
        if self._account:
            shutil.chown(self._folder, "nobody")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self._run("initdb", "-U", "shop", "-A", "password", "--pwfile=password", "-E", "UTF8", "--no-locale", "-N")
        self._databases = 0

    def start(self):
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {self._port} -k ''")

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    def remove(self):
        shutil.rmtree(self._folder)

    def new_database(self):
        self._databases += 1
        server = f"shop:{PASSWORD}@127.0.0.1:{self._port}"
        engine = sa.create_engine(f"postgresql+psycopg://{server}/postgres", poolclass=sa.NullPool)
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql(f"create database shop{self._databases}")
        return f"postgresql://{server}/shop{self._databases}"

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", self._folder / "data", *arguments]
        subprocess.run(command, cwd=self._folder, check=True, stdout=subprocess.DEVNULL, **self._account)
