"""Races whole analyses at default settings against mclust, depmixS4 and flexmix, on the same seeded data.

usage: r_peers.py --baum PATH [--rows N]... [--cap SECONDS] [--at-least RATIO] [JOB ...]
A peer's time is that of its fitting call alone, and baum's is the whole process's. A peer that reaches the cap is stopped,
and the ratio is then a lower bound. Fails if baum's fit is worse than the peer's, or a ratio is under --at-least.
"""
import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from race import PEER_ENVIRONMENT

RSCRIPT = Path(sys.prefix).parent / "r/bin/Rscript"
STRUCTURES = ["EII", "VII", "EEI", "VEI", "EVI", "VVI", "EEE", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV"]
LENGTH = 100  # of the HMM's sequences


def clusters(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    group = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    centres, shapes = rng.normal(0, 2, (3, 4)), np.eye(4) + rng.normal(0, 0.4, (3, 4, 4))
    x = centres[group] + np.einsum("rij,rj->ri", shapes[group], rng.normal(size=(rows, 4)))
    return pd.DataFrame(x, columns=["x1", "x2", "x3", "x4"])


def regimes(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """depmixS4 steps by the covariate of the row that is left, so it gets x one row earlier, as ahead."""
    x, state = rng.normal(size=rows), rng.integers(3, size=rows)
    intercepts, slopes = 2.5 * (np.eye(3) - 1), np.array([[0, 1, -0.5], [-1, 0, 0.5], [0.5, -0.5, 0]])
    for row in range(rows):
        if row % LENGTH:
            before = state[row - 1]
            state[row] = np.argmax(intercepts[before] + slopes[before] * x[row] + rng.gumbel(size=3))
    y = rng.normal(np.array([0, 2.5, 5])[state], np.array([1, 0.7, 1.2])[state])
    return pd.DataFrame({"y": y, "x": x, "ahead": np.roll(x, -1), "id": np.arange(rows) // LENGTH})


def lines(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    x, group = rng.normal(size=(rows, 2)), rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    beta = np.array([[0, 2, 1], [3, -1, 0.5], [-2, 0.5, -2]])[group]
    y = beta[:, 0] + (beta[:, 1:] * x).sum(axis=1) + rng.normal(0, np.array([1, 0.7, 1.2])[group])
    return pd.DataFrame({"y": y, "x1": x[:, 0], "x2": x[:, 1]})


@dataclass(frozen=True)
class Job:
    """Both sides give a list of scores, in one order, and higher is better: log-likelihoods, or −BIC/2 in a sweep."""

    peer: str
    simulate: Callable[[int, np.random.Generator], pd.DataFrame]
    fit: str  # R, on the data frame d
    scores: str  # R, on the fit f
    source: str
    models: str


ONE_FIT = """
train "m" {
  model = model.m
  data  = source.rows
}
summary "m" {
  model = train.m
  data  = source.rows
}
output "scores" {
  value = [train.m.log_likelihood]
}
"""

SWEEP = f"""
locals {{
  cells = setproduct({json.dumps(STRUCTURES)}, range(1, 10))
}}
model "gmm" "m" {{
  for_each   = local.cells
  covariance = each.value[0]
  components = each.value[1]
}}
train "m" {{
  for_each = model.m
  model    = each.value
  data     = source.rows
}}
output "scores" {{
  value = [for i in range(length(local.cells)) : -train.m[i].bic / 2]
}}
"""

JOBS = {
    "sweep": Job("mclust", clusters, "mclustBIC(d, G = 1:9, verbose = FALSE)", f"f[, c({json.dumps(STRUCTURES)[1:-1]})] / 2",
                 'features = ["x*"]', SWEEP),
    "transitions": Job("depmixS4", regimes,
                       "fit(depmix(y ~ 1, d, nstates = 3, transition = ~ ahead, ntimes = rle(d$id)$lengths), verbose = FALSE)",
                       "logLik(f)", 'features = ["y"]\ncovariates = ["x"]\nsequence = "id"',
                       'model "gaussian" "y" {}\nmodel "hmm" "m" {\nstates = 3\nemission = model.y\ntransitions_on = ["x"]\n}' + ONE_FIT),
    "regressions": Job("flexmix", lines, "flexmix(y ~ x1 + x2, d, k = 3)", "logLik(f)", 'features = ["y"]\ncovariates = ["x1", "x2"]',
                       'model "gaussian" "y" {\nmean_on = ["x1", "x2"]\n}\nmodel "mixture" "m" {\ncomponents = 3\ncomponent = model.y\n}'
                       + ONE_FIT),
}


def run_peer(job: Job, folder: Path, cap: float) -> tuple[float, np.ndarray | None]:
    """Returns the seconds and the scores, which are NaN where a fit failed, and None past the cap."""
    script = [f"suppressMessages(library({job.peer}))", "d <- read.csv('rows.csv')", "set.seed(1)",
              f"took <- system.time(f <- {job.fit})[['elapsed']]", f"write(format(c(took, {job.scores}), digits = 15), 'peer.txt')"]
    start_up = 10  # seconds allowed for loading the package and the data
    try:
        subprocess.run([str(RSCRIPT), "-e", "; ".join(script)], cwd=folder, env=PEER_ENVIRONMENT, check=True,
                       stdout=subprocess.DEVNULL, timeout=cap + start_up)
    except subprocess.TimeoutExpired:
        return cap, None
    numbers = [float(word.replace("NA", "nan")) for word in (folder / "peer.txt").read_text().split()]
    return numbers[0], np.array(numbers[1:])


def run_baum(baum: str, folder: Path, *more: str) -> tuple[float, dict]:
    start = time.perf_counter()
    said = subprocess.check_output([baum, "run", folder, "--no-cache", "--json", *more])
    return time.perf_counter() - start, json.loads(said)


def race(name: str, rows: int, args: argparse.Namespace, folder: Path) -> float:
    """Prints one line. Returns how many times faster baum is than the peer; 0 if its best fit is worse."""
    job = JOBS[name]
    job.simulate(rows, np.random.default_rng(args.seed)).to_csv(folder / "rows.csv", index=False)
    (folder / "main.hcl").write_text(f'source "csv" "rows" {{\npath = "rows.csv"\n{job.source}\n}}\n{job.models}')
    seconds, report = run_baum(args.baum, folder, "--target", "output.scores")
    ours = np.array(report["outputs"]["scores"])
    peer_seconds, theirs = run_peer(job, folder, args.cap)
    over = "over " * (theirs is None)
    line = f"{name}, {rows} rows: {job.peer} {over}{peer_seconds:.2f} s, baum {seconds:.3f} s, {over}{peer_seconds / seconds:.1f}x"
    slack, worse = 0.05 + 1e-8 * rows, False
    if theirs is not None:
        worse = ours.max() < np.nanmax(theirs) - slack
        line += f"; baum's best score less the peer's: {ours.max() - np.nanmax(theirs):+.3f}" + ", WORSE" * int(worse)
        if len(ours) > 1:
            line += f"; of {len(ours)} fits baum's is better in {(ours > theirs + slack).sum()} and worse in {(ours < theirs - slack).sum()}"
    if len(ours) == 1:
        took = {stage["address"]: stage["seconds"] for stage in run_baum(args.baum, folder)[1]["stages"]}
        line += f"; standard errors take {took['summary.m'] / took['train.m']:.2f} of the fit's time"
    print(line, flush=True)
    return 0 if worse else peer_seconds / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    parser.add_argument("--baum", type=os.path.abspath, required=True)
    parser.add_argument("--rows", type=int, action="append")
    parser.add_argument("--cap", type=float, default=150)
    parser.add_argument("--at-least", type=float, default=0)
    parser.add_argument("--seed", type=int, default=0)
    args, least = parser.parse_args(), math.inf
    for rows in args.rows or [1000, 100_000]:
        for name in args.jobs:
            with tempfile.TemporaryDirectory() as folder:
                least = min(least, race(name, rows, args, Path(folder)))
    sys.exit(least <= args.at_least)


if __name__ == "__main__":
    main()
