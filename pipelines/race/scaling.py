"""Times baum against itself: with cores, kernels, rows, gaps and odd sizes. Prints a table for each.

usage: scaling.py --baum PATH [TABLE ...]
"""
import argparse
import dataclasses
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

import pipeline
from race import PEER_ENVIRONMENT
from workloads import WORKLOADS, Workload, generate

Timer = Callable[..., float]


@contextmanager
def prepared(baum: str, w: Workload, gaps: float = 0) -> Iterator[Timer]:
    """Gives a function that returns the seconds of some iterations, by the train stage's own clock."""
    arrays, rng = generate(w), np.random.default_rng(0)
    if gaps:
        holed = np.flatnonzero(rng.random(w.rows) < gaps)
        arrays["x"][holed, rng.integers(w.dims, size=len(holed))] = np.nan

    def timer(iterations: int, jobs: int = 0, kernel: str = "") -> float:
        command = [baum, "run", folder, "--no-cache", "--json", "--var", f"iterations={iterations}", *["--jobs", str(jobs)] * (jobs > 0)]
        return json.loads(subprocess.check_output(command, env=os.environ | {"BAUM_KERNEL": kernel}))["stages"][-1]["seconds"]

    with tempfile.TemporaryDirectory() as folder:
        pipeline.write(w, arrays, Path(folder))
        yield timer


def compare(*timers: Timer) -> list[float]:
    """The seconds of an iteration for each. They take turns, so that a slow spell of the machine favours none."""
    more = [max(2, min(30, int(1.5 / timer(1)))) for timer in timers]
    least = np.min([[(timer(1), timer(1 + count)) for timer, count in zip(timers, more)] for _ in range(3)], axis=0)
    return list((least[:, 1] - least[:, 0]) / more)


def operations(w: Workload) -> float:
    """The floating-point operations of an iteration if nothing is skipped: scoring and statistics, then the chain."""
    each = 8 * w.dims if w.covariance == "diag" else 2 * w.dims * (w.dims + 2)
    return w.rows * (max(1, w.states) * w.components * each + 6 * w.states**2)


def limit() -> float:
    """Operations a second of NumPy's matrix product, on all cores and with the BLAS that the peers get."""
    script = ("import numpy, timeit; a = numpy.random.rand(3000, 3000); "
              "print(2 * len(a) ** 3 / min(timeit.repeat(lambda: a @ a, number=1, repeat=8)))")
    return float(subprocess.check_output([sys.executable, "-c", script], env=PEER_ENVIRONMENT))


def machine(baum: str) -> None:
    rate = limit()
    print(f"dgemm: {rate / 1e9:.0f} GFLOP/s\n\n| Workload | Share of the limit | All cores over one | AVX2 | Portable |\n| --- | --: | --: | --: | --: |")
    for name, w in WORKLOADS.items():
        with prepared(baum, w) as timer:
            best, *others = compare(timer, partial(timer, jobs=1), partial(timer, kernel="avx2"), partial(timer, kernel="portable"))
        print(f"| `{name}` | {operations(w) / rate / best:.0%} | " + " | ".join(f"{t / best:.2f}" for t in others) + " |", flush=True)


def data(baum: str) -> None:
    print("| Workload | Ten times the rows | A gap in 10% of rows |\n| --- | --: | --: |")
    for name in ("gmm-diag-speech", "gmm-full-narrow", "gmm-full", "hmm-gauss"):
        w = WORKLOADS[name]
        with prepared(baum, w) as plain, prepared(baum, dataclasses.replace(w, rows=10 * w.rows)) as long, prepared(baum, w, 0.1) as holed:
            times = compare(plain, long, holed)
        print(f"| `{name}` | {times[1] / times[0]:.1f} | {times[2] / times[0]:.2f} |", flush=True)


def sizes(baum: str) -> None:
    print("| Covariance | D | K = 1 | K = 3 | K = 64 | K = 65 |\n| --- | --: | --: | --: | --: | --: |")
    for covariance, dims, rows in (("diag", 1, 500_000), ("diag", 2, 500_000), ("diag", 300, 30_000), ("full", 2, 500_000), ("full", 50, 30_000)):
        cells = []
        for components in (1, 3, 64, 65):
            with prepared(baum, Workload(rows, dims, components, covariance)) as timer:
                cells.append(f"{compare(timer)[0] * 1e9 / rows / components:.1f}")
        print(f"| {covariance} | {dims} | " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    tables = {f.__name__: f for f in (machine, data, sizes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("--baum", type=os.path.abspath, required=True)
    args = parser.parse_args()
    for name in args.tables:
        tables[name](args.baum)
        print()


if __name__ == "__main__":
    main()
