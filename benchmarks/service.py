"""`mfdash serve` under load, against implicit's ALS (64 factors) behind a plain FastAPI handler. It needs wrk.

    python benchmarks/service.py [--data FOLDER]            throughput, and latency at 500 requests a second
    python benchmarks/service.py [--data FOLDER] --memory   resident memory over a million requests

Without --data it uses a generated shop. Each server is one process on loopback, and every load is bounded.
"""

import argparse
import asyncio
import json
import os
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import chdir, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import psutil

KEY, CONNECTIONS, RATE, EVENT_SHARE = "benchmark", 32, 500, 0.1
SERVE = ("-m", "mfdash", "serve", "shop.mfdash")
SCRIPT = """
local function lines(name) local all = {} for line in io.lines(name) do all[#all + 1] = line end return all end
local users, items, asked, answered, share, most, n = lines("users.txt"), lines("items.txt"), 0, 0
local headers = {["X-API-Key"] = "benchmark", ["Content-Type"] = "application/json"}
function init(args)
  share, most, n = tonumber(args[1]), tonumber(args[2]), args[3]
  math.randomseed(os.time())
end
function request()
  asked = asked + 1
  local user = users[asked % #users + 1]
  if math.random() >= share then return wrk.format("GET", "/api/recommend/" .. user .. "?n=" .. n, headers) end
  local event = '[{"FeedbackType":"purchase","UserId":"%s","ItemId":"%s"}]'
  event = event:format(users[math.random(#users)], items[math.random(#items)])
  return wrk.format("POST", "/api/feedback", headers, event)
end
function response()
  answered = answered + 1
  if answered == most then io.write("enough\\n"); io.flush(); wrk.thread:stop() end
end
"""


def run_peer(style, port):
    """What a user of implicit would write. FastAPI runs a plain handler in a thread, and an async one in its loop."""
    import uvicorn
    from fastapi import FastAPI
    from implicit.als import AlternatingLeastSquares
    from scipy import sparse

    touches, (users, items) = sparse.load_npz("touches.npz"), json.loads(Path("ids.json").read_text())
    places, model, app = {user: place for place, user in enumerate(users)}, AlternatingLeastSquares(64), FastAPI()
    model = model.load("als.npz")

    def recommend(user: str, n: int = 10):
        found, _ = model.recommend(places[user], touches[places[user]], N=n)
        return [items[place] for place in found]

    async def recommend_in_loop(user: str, n: int = 10):
        return recommend(user, n)

    app.get("/api/recommend/{user}")(recommend if style == "def" else recommend_in_loop)
    uvicorn.run(app, port=port, access_log=False, log_level="warning")


def prepare(args, with_peer):
    import mfdash
    from mfdash.data.sample import generate_shop

    data = mfdash.read(args.data / "online-retail/online-retail.csv.gz") if args.data else None
    data = data or generate_shop(events=args.events, items=5000).data
    mfdash.fit(data).save("shop.mfdash")
    users, items = data.users[data.user_counts > 0].to_list(), data.items[data.item_counts > 0].to_list()
    users, items = ([one for one in ids if one.isalnum()] for ids in (users, items))
    random.Random(0).shuffle(users)
    for name, text in (("users.txt", "\n".join(users)), ("items.txt", "\n".join(items)), ("load.lua", SCRIPT)):
        Path(name).write_text(text)
    print(f"{data.name}: {len(data.log):,} lines, {len(users):,} users, {len(items):,} items", flush=True)
    if with_peer:
        from implicit.cpu.als import AlternatingLeastSquares
        from scipy import sparse

        touches, model = sparse.csr_matrix(data.matrix(), copy=True).sorted_indices(), AlternatingLeastSquares(64)
        model.fit(touches, show_progress=False)
        model.save("als.npz")
        sparse.save_npz("touches.npz", touches)
        Path("ids.json").write_text(json.dumps([data.users.to_list(), data.items.to_list()]))
    return users, items


@contextmanager
def serving(*command):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    variables = os.environ | {"MFDASH_API_KEY": KEY, "MFDASH_STORE": "", "OPENBLAS_NUM_THREADS": "1"}
    process = psutil.Popen([sys.executable, *command, "--port", str(port)], env=variables, stdout=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 180
        while process.poll() is None and time.monotonic() < deadline and not is_listening(port):
            time.sleep(0.1)
        time.sleep(0.5)
        yield process, port
    finally:
        process.terminate()
        process.wait()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wrk(server, seconds, share=0.0, most=-1, n=10):
    """Requests a second, and the server's CPU microseconds for each. It stops after `most` answers."""
    (process, port), url = server, f"http://127.0.0.1:{server[1]}"
    command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout", "10s", "-s", "load.lua", url, "--"]
    cpu, started = sum(process.cpu_times()[:2]), time.perf_counter()
    with subprocess.Popen([*command, str(share), str(most), str(n)], stdout=subprocess.PIPE, text=True) as load:
        said = ""
        for line in load.stdout:
            said += line
            if line.startswith("enough"):
                break
        elapsed = time.perf_counter() - started
        if "enough" in said:
            load.send_signal(2)  # or it would sleep out its time
        said += load.stdout.read()
    if re.search("Non-2xx|Socket errors", said):
        raise SystemExit(f"Some requests to port {port} failed:\n{said}")
    count = int(re.search(r"(\d+) requests in", said)[1])
    return count / elapsed, 1e6 * (sum(process.cpu_times()[:2]) - cpu) / count


async def paced(port, users, items, seconds):
    """wrk can't hold a rate. A latency counts from when the request was due, so a stall hides nothing."""
    rng, idle, latencies = random.Random(1), asyncio.Queue(), {"lists": [], "events": []}
    for _ in range(CONNECTIONS):
        idle.put_nowait(await asyncio.open_connection("127.0.0.1", port))

    async def call(due):
        kind, line, body = "lists", f"GET /api/recommend/{rng.choice(users)}?n=10", ""
        if rng.random() < EVENT_SHARE:
            event = {"FeedbackType": "purchase", "UserId": rng.choice(users), "ItemId": rng.choice(items)}
            kind, line, body = "events", "POST /api/feedback", json.dumps([event])
        reader, writer = await idle.get()
        writer.write(
            f"{line} HTTP/1.1\r\nHost: shop\r\nX-API-Key: {KEY}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        if not head.startswith(b"HTTP/1.1 200"):
            raise SystemExit(f"A request failed: {head.decode()}")
        latencies[kind].append(1000 * (time.perf_counter() - due))
        idle.put_nowait((reader, writer))

    started, calls = time.perf_counter(), []
    for number in range(RATE * seconds):
        due = started + number / RATE
        await asyncio.sleep(max(0, due - time.perf_counter()))
        calls.append(asyncio.create_task(call(due)))
    await asyncio.gather(*calls)
    return latencies | {"all": latencies["lists"] + latencies["events"]}


def speed(args, users, items):
    def show(name, rate, cpu, against=()):
        ratios = ", ".join(f"{rate / theirs:.1f}x {style}" for style, theirs in against)
        print(f"{name:<52}{rate:8,.0f} a second {cpu:6,.0f} us of CPU each   {ratios}", flush=True)

    peers = []
    for style in ("def", "async def"):
        with serving(__file__, "--peer", style) as server:
            wrk(server, 1)
            rate, cpu = wrk(server, args.seconds)
        show(f"implicit behind FastAPI, {style}", rate, cpu)
        peers.append((style, rate))
    with serving(*SERVE) as server:
        show("mfdash, the same load", *wrk(server, args.seconds), peers)
        fresh = wrk(server, args.seconds, most=len(users) - CONNECTIONS, n=11)
        show("mfdash, no list remembered (each user once, n=11)", *fresh, peers)
    with serving(*SERVE) as server:
        for kind, found in asyncio.run(paced(server[1], users, items, 2 * args.seconds)).items():
            middle, high = np.percentile(found, [50, 99])
            print(f"At {RATE} a second, {kind}: median {middle:.1f} ms, 99th percentile {high:.1f} ms")
        show("mfdash, one request in ten an event", *wrk(server, args.seconds, EVENT_SHARE), peers)


def memory(args):
    with serving(*SERVE) as server:
        for tenth in range(11):
            if tenth:
                wrk(server, 300, EVENT_SHARE, args.requests // 10)
            answered = sum(map(float, re.findall(r"request_seconds_count{.*/api/.*} (\S+)", metrics(server[1]))))
            print(f"{answered:>12,.0f} requests {server[0].memory_info().rss / 2**20:7.1f} MB", flush=True)


def metrics(port):
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("GET", "/metrics", headers={"X-API-Key": KEY})
    return connection.getresponse().read().decode()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=lambda path: Path(path).resolve(), help="the folder of real data sets")
    parser.add_argument("--events", type=int, default=1_000_000, help="the lines of the generated shop")
    parser.add_argument("--seconds", type=int, default=10, help="of each load")
    parser.add_argument("--memory", action="store_true", help="measure memory, with one request in ten an event")
    parser.add_argument("--requests", type=int, default=1_000_000, help="under --memory")
    parser.add_argument("--peer", help=argparse.SUPPRESS)
    parser.add_argument("--port", type=int, help=argparse.SUPPRESS)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    if args.peer:
        return run_peer(args.peer, args.port)
    with tempfile.TemporaryDirectory(dir=".", prefix=".benchmark-") as folder, chdir(folder):  # /tmp may be in memory
        users, items = prepare(args, with_peer=not args.memory)
        return memory(args) if args.memory else speed(args, users, items)


if __name__ == "__main__":
    main()
