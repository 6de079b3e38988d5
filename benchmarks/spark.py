"""What Spark costs, beside `als` or `ials` on one machine: the same generated CSV file, to a tested and refitted model.

    python benchmarks/spark.py --rows 100000 1000000 4000000 [--master 'local[2]'] [--kind events] [--tuned]

Each run is a new process. CPU seconds count the Java processes on this machine too, and so mean little for a remote
master. With two sizes or more, it fits a fixed cost and a cost a row.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from mfdash.data.sample import generate

SETTINGS = ["--factors", "16", "--epochs", "10"]
MODELS = {"ratings": ("als", "rmse"), "events": ("ials", "ndcg")}
PENALTIES = {("als", False): 0.04, ("als", True): 0.1, ("ials", False): 0.01, ("ials", True): 0.01}  # by use of Spark


def measured(arguments: list[str]) -> tuple[dict[str, float], float, float, float]:
    """Test figures, seconds, CPU seconds and peak gigabytes, over the command and all that it starts."""
    started, spent, peak = time.perf_counter(), {}, 0
    command = [sys.executable, "-m", "mfdash", "train", *arguments, "--json"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                spent |= {one.pid: sum(one.cpu_times()[:2]) for one in family}
                peak = max(peak, sum(one.memory_info().rss for one in family))
            time.sleep(0.1)
        seconds = time.perf_counter() - started
        if process.returncode:
            raise SystemExit(f"This failed: {' '.join(command)}")
        return json.load(process.stdout)["metrics"], seconds, sum(spent.values()), peak / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000, 4_000_000])
    parser.add_argument("--master", default="local[2]")
    parser.add_argument("--kind", choices=MODELS, default="ratings")
    parser.add_argument("--tuned", action="store_true", help="give no factors, epochs or penalty")
    args = parser.parse_args()
    model, metric = MODELS[args.kind]
    costs: dict[str, list[float]] = {"one machine": [], args.master: []}
    print(f"| Rows | Where | Seconds | CPU seconds | Peak GB | Test {metric} |")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rows.csv")
        for rows in args.rows:
            sample = generate(users=rows // 100, items=round(5 * rows**0.5), ratings=rows, kind=args.kind)
            sample.data.frame.drop(columns="time").to_csv(file, index=False)
            for where, spent in costs.items():
                on_spark = where == args.master
                flags = ["--spark", where] if on_spark else ["--ranking", "rating"]
                flags += ["--model", model, "--kind", args.kind]
                flags += [] if args.tuned else [*SETTINGS, "--regularization", str(PENALTIES[model, on_spark])]
                figures, seconds, cpu, peak = measured([str(file), "--out", f"{file}.mfdash", *flags])
                spent.append(cpu)
                print(
                    f"| {rows:,} | {where} | {seconds:.1f} | {cpu:.1f} | {peak:.1f} | {figures[metric]:.4f} |",
                    flush=True,
                )
    for where, spent in costs.items() if len(args.rows) > 1 else ():
        slope, fixed = np.polyfit(np.array(args.rows) / 1e6, spent, 1)
        print(f"{where}: {fixed:.0f} CPU seconds, and {slope:.1f} more for each million rows.")


if __name__ == "__main__":
    main()
