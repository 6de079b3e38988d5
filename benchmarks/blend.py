"""The default's speed beside that of an earlier checkout, each measurement in a process of its own.

    python benchmarks/blend.py CHECKOUT [--data FOLDER] [--cases million beauty ten-million] [--shrink N]

`beauty` needs FOLDER/amazon-beauty/{events.csv.gz,items.csv}. `ten-million` is a generated shop of 100,000 items, which
this checkout alone takes from its file to everyone's lists. --shrink divides the generated sizes, for a quick trial.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parents[1]
CASES = ("million", "beauty", "ten-million")
SINGLE_LISTS = 300


def measure(rows: str, items: str) -> dict[str, float]:
    """It calls only what every release has."""
    import mfdash

    clock = time.perf_counter
    start = clock()
    data = mfdash.read(rows, items=items)
    read = clock()
    model = mfdash.fit(data)
    fitted = clock()
    users = model.recommend()["user"].unique()
    listed = clock()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    singles = []
    for user in users[:: 1 + len(users) // SINGLE_LISTS]:
        before = clock()
        model.recommend(user)
        singles.append(clock() - before)
    return {
        "fit, s": fitted - read,
        "one list, ms": 1000 * statistics.median(singles),
        "lists a second": len(users) / (listed - fitted),
        "file to lists, s": listed - start,
        "peak, GB": peak,
    }


def write(case: str, folder: Path, shrink: int) -> tuple[Path, Path]:
    from mfdash.data.sample import generate, generate_shop

    if case == "million":
        rows, items, *_ = generate(users=6_000 // shrink, items=3_700, ratings=1_000_000 // shrink).frames()
    else:
        rows, items, *_ = generate_shop(events=10_000_000 // shrink, items=100_000 // shrink).frames()
    paths = folder / f"{case}.csv", folder / f"{case}-items.csv"
    for table, path in zip((rows, items), paths, strict=True):
        table.to_csv(path, index=False)
    return paths


def run(checkout: Path, *arguments: object) -> str:
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=environment, cwd=checkout, check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=lambda text: Path(text).resolve())
    parser.add_argument("--data", type=lambda text: Path(text).resolve())
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--shrink", type=int, default=1)
    args = parser.parse_args()
    if "beauty" in args.cases and args.data is None:
        parser.error("beauty is a real data set: pass --data FOLDER.")
    script = Path(__file__).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        # numba's cache goes here, so that nothing is written into either checkout. No compiling is timed.
        os.environ |= {"NUMBA_CACHE_DIR": os.environ.get("NUMBA_CACHE_DIR", scratch), "PYTHONDONTWRITEBYTECODE": "1"}
        for checkout in args.checkout, HERE:
            run(checkout, "-c", "from mfdash.training.warmup import warm_up; warm_up()")
        for case in args.cases:
            if case == "beauty":
                files = [args.data / "amazon-beauty" / name for name in ("events.csv.gz", "items.csv")]
            else:  # in another process, whose memory no measurement inherits
                files = run(HERE, script, "--write", case, scratch, args.shrink).splitlines()
            for checkout in (HERE,) if case == "ten-million" else (args.checkout, HERE):
                figures = json.loads(run(checkout, script, "--measure", *files))
                shown = "; ".join(f"{name} {figure:,.2f}" for name, figure in figures.items())
                print(f"{case}, {'this checkout' if checkout == HERE else checkout.name}: {shown}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(*sys.argv[2:])))
    elif sys.argv[1:2] == ["--write"]:
        print(*write(sys.argv[2], Path(sys.argv[3]), int(sys.argv[4])), sep="\n")
    else:
        main()
