"""Times a trained model at work: a streamed row, a long stream beside the same file, and one-row requests under wrk.

usage: serving.py --baum PATH [--rows N] [--seconds S]
Both servers hold quadratic discriminant analysis of the same data, listen on 127.0.0.1, and share the cores with wrk.
Fails if a mark is missed, or an answer is wrong.
"""
import argparse
import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from http.client import HTTPConnection
from pathlib import Path

import numpy as np

TOOLS = Path(sys.prefix).parent / "serving/bin"
BLOCK = 10_000  # rows, which the long file repeats
ROW = '{"a": 0.5, "b": 1.5, "c": 1.25, "d": 0.75}'

PIPELINE = """
source "csv" "rows" {
  path     = "train.csv"
  features = ["a", "b", "c", "d"]
  label    = "kind"
}
model "gaussian" "classes" {}
model "hmm" "states" {
  states   = 3
  emission = model.classes
}
train "classes" {
  model = model.classes
  data  = source.rows
}
train "states" {
  model  = model.states
  data   = source.rows
  labels = "states"
}
export "model" "classes" {
  model = train.classes
  path  = "classes.model"
}
export "model" "states" {
  model = train.states
  path  = "states.model"
}
"""

# A plain handler is the usual one. A coroutine is faster, since it spares FastAPI its pool of threads.
APPLICATION = """
import numpy as np
from fastapi import FastAPI
from pydantic import BaseModel
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

rows = np.loadtxt("train.csv", delimiter=",", skiprows=1)
model, app = QuadraticDiscriminantAnalysis().fit(rows[:, :4], rows[:, 4].astype(int)), FastAPI()

class Row(BaseModel):
    a: float
    b: float
    c: float
    d: float

@app.post("/coroutine")
async def coroutine(row: Row):
    return predict(row)

@app.post("/predict")
def predict(row: Row):
    posteriors = model.predict_proba([[row.a, row.b, row.c, row.d]])[0]
    return {"prediction": int(posteriors.argmax())} | {f"p_{k}": p for k, p in enumerate(posteriors.tolist())}
"""


def prepare(baum: str, rows: int) -> None:
    rng = np.random.default_rng(0)
    kind = np.repeat(rng.integers(3, size=BLOCK // 20), 20)
    x = rng.normal(size=(BLOCK, 4)) + 2 * kind[:, None]
    np.savetxt("train.csv", np.column_stack([x, kind]), "%.4f,%.4f,%.4f,%.4f,%d", header="a,b,c,d,kind", comments="")
    block = "".join(",".join(f"{v:.4f}" for v in row) + "\n" for row in x)
    with open("long.csv", "w") as file:
        file.writelines(["a,b,c,d\n", *[block] * (rows // BLOCK)])
    Path("main.hcl").write_text(PIPELINE)
    Path("application.py").write_text(APPLICATION)
    Path("post.lua").write_text(f"wrk.method = 'POST'\nwrk.body = '{ROW}'\nwrk.headers['Content-Type'] = 'application/json'\n")
    subprocess.run([baum, "run"], check=True, capture_output=True)


def latency(baum: str, model: str) -> bool:
    """Sends a row only when the one before is answered, after a pause that lets the process fall asleep."""
    times = []
    with subprocess.Popen([baum, "predict", model, "-", "--json"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        assert process.stdin and process.stdout
        for _ in range(501):
            time.sleep(0.001)
            began = time.perf_counter()
            process.stdin.write(ROW.encode() + b"\n")
            assert process.stdout.read(4096).endswith(b"}\n")
            times.append(1000 * (time.perf_counter() - began))
    median, tail, worst = np.percentile(times[1:], [50, 99, 100])
    print(f"{model}: a streamed row takes {median:.2f} ms; 99% {tail:.2f}, worst {worst:.2f}; the first, with start-up, {times[0]:.0f}")
    return bool(tail <= 5)


def timed(command: list[str], feed: list[str] | None = None) -> tuple[float, float, float]:
    """Gives seconds, CPU seconds and peak megabytes. The peak is read while the process lives, since a child inherits its parent's."""
    began, peak = time.perf_counter(), 0.0
    with contextlib.ExitStack() as stack:
        source = stack.enter_context(subprocess.Popen(feed, stdout=subprocess.PIPE)).stdout if feed else None
        process = subprocess.Popen(command, stdin=source, stdout=subprocess.DEVNULL)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                peak = int(found[1]) / 1024
            time.sleep(0.01)
    assert ended[1] == 0, command
    return time.perf_counter() - began, ended[2].ru_utime + ended[2].ru_stime, peak


def throughput(baum: str, model: str, task: str, rows: int) -> bool:
    command = [baum, "predict", model, "--task", task]
    file = timed([*command, "long.csv"])
    stream = timed([*command, "-"], ["cat", "long.csv"])
    tenth = timed([*command, "-"], ["head", "-n", str(rows // 10), "long.csv"])
    for name, (seconds, cpu, peak) in {"file": file, "stream": stream, "a tenth of the stream": tenth}.items():
        print(f"{task}, {rows:,} rows, {name}: {seconds:.2f} s, {cpu:.2f} s of CPU, {peak:.0f} MB")
    print(f"{task}: the stream has {file[0] / stream[0]:.2f} of the file's speed")
    return stream[0] <= 2 * file[0] and stream[2] <= 1.5 * tenth[2]


@contextlib.contextmanager
def serving(command: list[str]) -> Iterator[tuple[int, dict]]:
    """Starts a server on a free port, for which {} stands, and gives that with its answer to the row."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([word.replace("{}", str(port)) for word in command], stderr=subprocess.DEVNULL) as process:
        try:
            yield port, first_answer(port)
        finally:
            process.terminate()


def first_answer(port: int) -> dict:
    for _ in range(600):
        with contextlib.suppress(ConnectionRefusedError), contextlib.closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            connection.request("POST", "/predict", ROW, {"Content-Type": "application/json"})
            return json.load(connection.getresponse())
        time.sleep(0.1)
    raise SystemExit("a server did not start")


def load(name: str, port: int, path: str, seconds: int) -> float:
    wrk = [str(TOOLS / "wrk"), "-t1", "-c32", "-s", "post.lua", "--latency", f"http://127.0.0.1:{port}{path}"]
    subprocess.run([*wrk, "-d1s"], check=True, capture_output=True)  # Every worker has then started.
    said = subprocess.run([*wrk, f"-d{seconds}s"], check=True, capture_output=True, text=True).stdout
    assert "Non-2xx" not in said, said
    rate, tail = float(said.split("Requests/sec:")[1].split()[0]), said.split(" 99%")[1].split()[0]
    print(f"{name}: {rate:,.0f} requests a second; 99% within {tail}")
    return rate


def requests(baum: str, seconds: int) -> dict[str, bool]:
    with serving([baum, "serve", "classes.model", "--listen", "127.0.0.1:{}"]) as (port, answer):
        ours = load("baum serve", port, "/predict", seconds)
    workers = str(len(os.sched_getaffinity(0)))
    uvicorn = [str(TOOLS / "uvicorn"), "application:app", "--host", "127.0.0.1", "--port", "{}", "--no-access-log", "--workers", workers]
    with serving(uvicorn) as (port, peers):
        plain = load("scikit-learn behind FastAPI and uvicorn", port, "/predict", seconds)
        coroutine = load("the same with a coroutine", port, "/coroutine", seconds)
    assert all(abs(answer[key] - value) < 0.01 for key, value in peers.items()), (answer, peers)
    print(f"baum answers {ours / plain:.1f} and {ours / coroutine:.1f} times as many")
    return {"5,000 requests a second": ours >= 5000, "10 times the faster peer": ours >= 10 * max(plain, coroutine)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baum", required=True, type=os.path.abspath)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--seconds", type=int, default=3)
    a = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"  # The peer has a process for each core.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        prepare(a.baum, a.rows)
        met = {
            "a row within 5 ms": all([latency(a.baum, "classes.model"), latency(a.baum, "states.model")]),
            "half a file's speed in flat memory": all([
                throughput(a.baum, "classes.model", "classify", a.rows), throughput(a.baum, "states.model", "filter", a.rows)]),
        } | requests(a.baum, a.seconds)
    if missed := [mark for mark, holds in met.items() if not holds]:
        raise SystemExit("missed: " + "; ".join(missed))


if __name__ == "__main__":
    main()
