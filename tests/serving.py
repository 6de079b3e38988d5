"""A real server on loopback, and the steps that a visitor takes in a real browser."""

import os
import shutil
import socket
import subprocess
import sys
import time
from http.client import HTTPConnection
from pathlib import Path

from playwright.sync_api import expect

ROOT = Path(__file__).parents[1]
MFDASH = [sys.executable, "-c", "from mfdash.cli import main; raise SystemExit(main())"]
# As a host that knows nothing of `st.App` would run it: with none of our routes, and no cookie.
PLAIN_SCRIPT = [
    sys.executable,
    "-c",
    "import sys; from streamlit.web import bootstrap\n"
    "options = {'server_port': int(sys.argv[2]), 'server_address': '127.0.0.1', 'server_headless': True}\n"
    "bootstrap.load_config_options(options); bootstrap.run('app.py', False, [], options)",
]
PATIENCE = 300_000  # milliseconds: enough to compile the kernels on a slow machine

expect.set_options(timeout=60_000)


class Server:
    """`mfdash` with these arguments, and these environment variables."""

    def __init__(self, home, *arguments, command=MFDASH, folder=ROOT, port=None, account=None, **environment):
        with socket.create_server(("127.0.0.1", port or 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.home, self.log = Path(home), Path(f"{home}.log")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("MFDASH_")}
        self._environment = inherited | {"MFDASH_HOME": str(home), **environment}
        self._command = [*command, "--port", str(self.port), "--no-browser", *map(str, arguments)]
        self._folder, self._account = folder, account or {}

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self._folder, env=self._environment, stdout=log, stderr=log, **self._account
            )
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if self.get("/_stcore/health").status == 200:
                    return self
            except OSError:
                time.sleep(0.02)
        self.stop()
        raise RuntimeError(f"The server did not start:\n{self.log.read_text()}")

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def get(self, path, **headers):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        connection.request("GET", path, headers={"Connection": "close"} | headers)
        return connection.getresponse()


def launch(playwright):
    """Chromium from PATH, or None."""
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    return playwright.chromium.launch(executable_path=path, args=["--disable-quic"]) if path else None


def visit(browser, url, **options):
    """A page in a browser of its own, with no cookies."""
    page = browser.new_context(**{"viewport": {"width": 1360, "height": 900}, **options}).new_page()
    page.set_default_timeout(60_000)
    page.goto(url)
    return page


def settle(page):
    """Wait until the page has been drawn."""
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def go(page, name):
    """Change page by clicking, since loading an address starts a new session."""
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
    expect(page).to_have_title(f"{name} · mfdash")
    settle(page)


def upload(page, *files, place=0):
    page.get_by_test_id("stFileUploaderDropzoneInput").nth(place).set_input_files(files)


def idle(page):
    """Wait until no job is under way."""
    expect(page.get_by_role("button").filter(has_text="Stop")).to_have_count(0, timeout=PATIENCE)


def download(page, name):
    """Click a download button, and return the path of the file."""
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    return started.value.path()
