"""Compares held-out log-likelihoods from default starts, over 20 seeded problems for each family.

usage: starts.py --baum PATH
Each peer runs at its defaults, and again for up to 100 iterations with a tolerance of 1e-4 a row.
"""
import argparse
import json
import logging
import os
import subprocess
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from hmmlearn.hmm import CategoricalHMM, GaussianHMM
from sklearn.mixture import GaussianMixture

from commands import block, gmm, hmm, output, source

ROWS, LENGTH = 6000, 100


def problem(family: str, rng: np.random.Generator) -> tuple[np.ndarray, int]:
    """The rows, and the number of components or states that made them."""
    size, dims = int(rng.integers(2, 9)), int(rng.integers(2, 9))
    hidden = rng.choice(size, ROWS, p=rng.dirichlet(np.full(size, 4)))
    transitions = rng.dirichlet(np.ones(size), size) + np.eye(size) * rng.uniform(0, 8)
    for t in range(ROWS if family != "gmm" else 0):
        if t % LENGTH:
            hidden[t] = rng.choice(size, p=transitions[hidden[t - 1]] / transitions[hidden[t - 1]].sum())
    if family == "discrete":
        emissions = rng.dirichlet(np.full(12, 0.4), size) * 0.98 + 0.02 / 12
        return np.array([[rng.choice(12, p=emissions[z])] for z in hidden]), size
    shapes = np.eye(dims) * rng.uniform(0.4, 1.6, (size, 1, dims)) + (family == "gmm") * rng.normal(0, 0.3, (size, dims, dims))
    return rng.normal(0, 2, (size, dims))[hidden] + np.einsum("nij,nj->ni", shapes[hidden], rng.normal(size=(ROWS, dims))), size


def ours(baum: str, family: str, x: np.ndarray, size: int) -> float:
    model = {"gmm": gmm(size, "full"), "hmm": hmm(size), "discrete": block('model "hmm" "m"', f"states = {size}")}[family]
    with tempfile.TemporaryDirectory() as folder:
        columns = {f"x{j}": x[:, j] for j in range(x.shape[1])} | {"sequence": np.arange(ROWS) // LENGTH}
        pq.write_table(pa.table(columns), f"{folder}/rows.parquet")
        Path(folder, "main.hcl").write_text(
            source("sequence") + block('split "holdout" "s"', "data = source.rows", "fraction = 0.5", "shuffle = false") + model
            + block('train "m"', "model = model.m", "data = split.s.train")
            + block('score "s"', "model = train.m", "data = split.s.test") + output("score.s.mean"))
        return json.loads(subprocess.check_output([baum, "run", folder, "--no-cache", "--json"]))["outputs"]["score"]


def theirs(family: str, x: np.ndarray, size: int, seed: int, patient: bool) -> float:
    (training, test), lengths = np.split(x, 2), [LENGTH] * (ROWS // LENGTH // 2)
    if family == "gmm":
        return GaussianMixture(size, random_state=seed, tol=1e-4 if patient else 1e-3).fit(training).score(test)
    settings: dict[str, Any] = {"n_iter": 100, "tol": 1e-4 * len(training)} if patient else {}
    model = (GaussianHMM if family == "hmm" else CategoricalHMM)(size, random_state=seed, **settings)
    return model.fit(training, lengths).score(test, lengths) / len(test)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baum", type=os.path.abspath, required=True)
    baum = parser.parse_args().baum
    warnings.simplefilter("ignore")
    logging.disable()
    print("| Family | baum | Peer | Peer, run as long | Problems won or tied |\n| --- | --: | --: | --: | --: |")
    for family in ("gmm", "hmm", "discrete"):
        problems = [problem(family, np.random.default_rng(seed)) for seed in range(20)]
        scores = np.array([[ours(baum, family, *p), theirs(family, *p, seed, False), theirs(family, *p, seed, True)]
                           for seed, p in enumerate(problems)])
        medians = " | ".join(f"{m:.4f}" for m in np.median(scores, axis=0))
        print(f"| {family} | {medians} | {np.sum(scores[:, 0] >= scores[:, 1] - 1e-3)} |", flush=True)


if __name__ == "__main__":
    main()
