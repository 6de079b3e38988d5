"""How long a person waits, in a real browser: for the first page, and for the first point after clicking Train.

python benchmarks/startup.py [--cold]
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from mfdash.data.sample import generate
from mfdash.workspace.store import Workspace
from tests import serving


def once(browser: Browser, port: int, cold: bool) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder) / "home"
        Workspace(home / "local").add_data(generate(users=2000, items=3000, ratings=100_000).data)
        page = serving.visit(browser, "about:blank")
        started = time.perf_counter()
        with serving.Server(home, port=port, **({"NUMBA_CACHE_DIR": f"{folder}/kernels"} if cold else {})) as server:
            waits = {"the server listens": time.perf_counter() - started}
            page.goto(server.url)
            page.wait_for_function("document.body.innerText.includes('Train on the sample')")
            waits["the first page"] = time.perf_counter() - started
            if not cold:
                serving.go(page, "Train")
                page.wait_for_timeout(2000)  # about as long as it takes to read the page
                started = time.perf_counter()
                page.get_by_role("button", name="Train").first.click()
                page.wait_for_function("document.querySelector('.live-chart')?.data?.some(line => line.x?.length)")
                waits["the first point, from the click"] = time.perf_counter() - started
            page.context.close()
        return waits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cold", action="store_true", help="start with no compiled kernels; times the first page only")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--port", type=int, default=0)
    args = parser.parse_args()
    with sync_playwright() as playwright:
        browser = serving.launch(playwright)
        rounds = [once(browser, args.port, args.cold) for _ in range(args.repeats)]
    for name in rounds[0]:
        seconds = [waits[name] for waits in rounds]
        print(f"{name}: median {statistics.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})")


if __name__ == "__main__":
    main()
