"""Races whole commands, from the same files, and prints a line of a table for each.

usage: commands.py --baum PATH [--recordings FOLDER] [--treebank FOLDER] [CONTEST ...]
--recordings names the Free Spoken Digit Dataset's, and adds the spoken digits.
--treebank names the Parquet files that pipelines/tagger reads, and adds the tagger.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile
import wave
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from race import PEER_ENVIRONMENT
from workloads import Workload, generate

HERE = Path(__file__).resolve().parent
# A child's peak memory starts at its parent's, so a small process stands between.
METER = ("import resource, subprocess, sys, time; t = time.perf_counter(); subprocess.run(sys.argv[1:], check=True); "
         "print(time.perf_counter() - t, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)")


def table(w: Workload, classes: int = 0) -> Callable[[Path], None]:
    def write(folder: Path) -> None:
        x, rng = generate(w)["x"].reshape(w.rows, -1), np.random.default_rng(1)
        columns = {"sequence": np.arange(w.rows) // w.length} if w.states else {}
        if classes:
            columns["label"] = rng.integers(classes, size=w.rows)
            x = x + rng.normal(0, 0.3, (classes, w.dims))[columns["label"]]
        pq.write_table(pa.table({f"x{j}": x[:, j] for j in range(x.shape[1])} | columns), folder / "rows.parquet")

    return write


def text(w: Workload) -> Callable[[Path], None]:
    def write(folder: Path) -> None:
        table(w)(folder)
        pyarrow.csv.write_csv(pq.read_table(folder / "rows.parquet"), folder / "rows.csv")

    return write


def sounds(count: int, seconds: float) -> Callable[[Path], None]:
    def write(folder: Path) -> None:
        for i in range(count):
            with wave.open(str(folder / f"{i}.wav"), "w") as file:
                file.setparams((1, 2, 8000, 0, "NONE", ""))
                file.writeframes(np.random.default_rng(i).normal(0, 999, int(8000 * seconds)).astype("i2").tobytes())

    return write


def block(header: str, *lines: str) -> str:
    return header + " {\n" + "\n".join(lines) + "\n}\n"


def source(*roles: str, kind: str = "parquet") -> str:
    return block(f'source "{kind}" "rows"', f'path = "rows.{kind}"', 'features = ["x*"]', *(f'{r} = "{r}"' for r in roles))


def gmm(size: int, covariance: str) -> str:
    return block('model "gmm" "m"', f"components = {size}", f'covariance = "{covariance}"')


def hmm(size: int) -> str:
    return block('model "gaussian" "f"', 'covariance = "diagonal"') + block('model "hmm" "m"', f"states = {size}", "emission = model.f")


def train(*em: str) -> str:
    return block('train "m"', "model = model.m", "data = source.rows", block("em", *em))


def output(value: str) -> str:
    return block('output "score"', f"value = {value}")


@dataclass(frozen=True)
class Contest:
    write: Callable[[Path], None]
    pipeline: str
    job: str
    trained: tuple[str, str] = ("", "")  # A pipeline and a job that make the models first.


def scratch(w: Workload, model: str, job: str) -> Contest:
    """Both sides train at their defaults."""
    roles = ["sequence"] if w.states else []
    return Contest(table(w), source(*roles) + model + train() + output("train.m.log_likelihood / source.rows.rows"), job)


def applied(w: Workload, model: str, kind: str, header: str, job: str, classes: int = 0) -> Contest:
    rows = source(*(["sequence"] if w.states else ["label"] if classes else []))
    first = rows + model + train("max_iterations = 1") + block('export "model" "m"', "model = train.m", 'path = "m.model"')
    stage = block(header, "model = source.m", f"rows = {job.split()[-1]}") if header.startswith("sample") else (
        rows + block(header, "model = source.m", "data = source.rows"))
    then = block('source "model" "m"', 'path = "m.model"') + stage + output(header.split()[0] + ".s.rows")
    return Contest(table(w, classes), then, f"apply {job}", (first, f"prepare {kind}"))


SPEECH, SMALL = Workload(200_000, dims=39, components=64), Workload(2000, dims=4, components=4)
WALKS, GENOME = Workload(1_000_000, states=8, dims=13, length=200), Workload(5_000_000, states=4, symbols=4, length=5_000_000)
FEW_WALKS, WIDE = Workload(4000, states=3, dims=4, length=100), Workload(1_000_000, dims=20)
DISCRETE = block('model "hmm" "m"', "states = 4", "alphabet = 4")
FIT = source("label") + block('model "logistic" "m"') + train() + output("train.m.log_likelihood / source.rows.rows")
FRAMES = block('source "wav" "w"', 'path = "."') + block('transform "mfcc" "m"', "data = source.w") + output("transform.m.rows")


def sweep(*em: str) -> Contest:
    """Both sides stop alike, and the peer takes one start for each fit."""
    pipeline = source() + block('split "kfold" "s"', "data = source.rows") + block(
        'model "gmm" "m"', 'for_each = setproduct(range(1, 26), ["full", "tied", "diagonal", "spherical"])',
        "components = each.value[0]", "covariance = each.value[1]") + block(
        "locals", 'trials = { for t in setproduct(keys(model.m), range(5)) : join("/", t) => t }') + block(
        'train "m"', "for_each = local.trials", "model = model.m[each.value[0]]", "data = split.s.folds[each.value[1]].train",
        block("em", "tolerance = 1e-3", *em)) + block(
        'score "m"', "for_each = local.trials", "model = train.m[each.key]", "data = split.s.folds[each.value[1]].test") + output(
        'max([for m in keys(model.m) : mean([for f in range(5) : score.m["${m}/${f}"].mean])]...)')
    return Contest(table(SMALL), pipeline, "sweep")


CONTESTS = {
    "train-gmm": scratch(SPEECH, gmm(64, "diagonal"), "train diag 64 100"),
    "train-gmm-full": scratch(Workload(100_000, dims=16, components=12), gmm(12, "full"), "train full 12 100"),
    "train-gmm-small": scratch(SMALL, gmm(4, "full"), "train full 4 100"),
    "train-hmm": scratch(WALKS, hmm(8), "train gaussian 8 10"),
    "train-hmm-small": scratch(FEW_WALKS, hmm(3), "train gaussian 3 10"),
    "score": applied(SPEECH, gmm(64, "full"), "full 64", 'score "s"', "score_samples"),
    "score-diagonal": applied(SPEECH, gmm(64, "diagonal"), "diag 64", 'score "s"', "score_samples"),
    "decide": applied(Workload(200_000, dims=24), block('model "gaussian" "m"'), "qda 0", 'decision "map" "s"', "predict_proba", 100),
    "viterbi": applied(WALKS, hmm(8), "gaussian 8", 'decode "viterbi" "s"', "predict"),
    "viterbi-genome": applied(GENOME, DISCRETE, "discrete 4", 'decode "viterbi" "s"', "predict"),
    "viterbi-small": applied(FEW_WALKS, hmm(3), "gaussian 3", 'decode "viterbi" "s"', "predict"),
    "posterior": applied(WALKS, hmm(8), "gaussian 8", 'decode "posterior" "s"', "predict_proba"),
    "sample-gmm": applied(SPEECH, gmm(64, "diagonal"), "diag 64", 'sample "s"', "sample 1000000"),
    "sample-hmm": applied(FEW_WALKS, hmm(3), "gaussian 3", 'sample "s"', "sample 50000"),
    "sweep": sweep(),
    "sweep-one-start": sweep("restarts = 1"),
    "logistic": Contest(table(Workload(300_000, dims=40), 10), FIT, "logistic"),
    "mfcc": Contest(sounds(2000, 0.5), FRAMES, "mfcc"),
    "mfcc-long": Contest(sounds(2, 900), FRAMES, "mfcc"),
    "read-parquet": Contest(table(WIDE), source() + output("source.rows.rows"), "read parquet"),
    "read-parquet-large": Contest(table(Workload(6_000_000, dims=20)), source() + output("source.rows.rows"), "read parquet"),
    "read-csv": Contest(text(WIDE), source(kind="csv") + output("source.rows.rows"), "read csv"),
}


def measure(folder: Path, *command: object, runs: int = 3) -> dict[str, Any]:
    """The fastest of a few runs, or the first if that is long."""
    results: list[dict[str, Any]] = []
    while len(results) < runs and (not results or results[0]["whole"] < 10):
        said = subprocess.check_output([sys.executable, "-S", "-c", METER, *map(str, command)], cwd=folder, env=PEER_ENVIRONMENT,
                                       text=True, stderr=subprocess.DEVNULL).splitlines()
        results.append(json.loads(said[0]) | dict(zip(("whole", "memory"), map(float, said[-1].split()))))
    return min(results, key=lambda r: r["whole"])


def peer(folder: Path, job: list[str], runs: int = 3) -> dict[str, Any]:
    environment = {"mfcc": "audio", "digits": "audio", "tagger": "text"}.get(job[0], "main")
    python = Path(sys.prefix).parent / environment / "bin/python"
    return measure(folder, python, HERE / "jobs.py", *job, runs=runs)


def report(name: str, ours: dict[str, Any], theirs: dict[str, Any], score: float) -> None:
    print(f"| `{name}` | {ours['whole']:.3f} | {theirs['seconds']:.3f} | {theirs['seconds'] / ours['whole']:.1f}x "
          f"| {theirs['whole'] / ours['whole']:.1f}x | {ours['memory']:.0f} / {theirs['memory']:.0f} "
          f"| {score:.6g} / {theirs['outputs']['score']:.6g} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contests", nargs="*", default=[*CONTESTS, "demo", "digits", "tagger"])
    parser.add_argument("--baum", type=os.path.abspath, required=True)
    parser.add_argument("--recordings", type=os.path.abspath)
    parser.add_argument("--treebank", type=os.path.abspath)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the files")
    args = parser.parse_args()
    run = [args.baum, "run", "--no-cache", "--json"]
    print("| Command | baum, s | Peer, s | Ratio | With imports | Peak MiB | Score |\n| --- | --: | --: | --: | --: | --: | --: |")
    for name in args.contests:
        with tempfile.TemporaryDirectory() as temporary:
            folder = args.keep / name if args.keep else Path(temporary)
            folder.mkdir(parents=True, exist_ok=True)
            if name == "demo":
                ours = measure(HERE.parent / "japanese-vowels", *run)
                report(name, ours, peer(folder, ["vowels", str(HERE.parent / "japanese-vowels")]), ours["outputs"]["accuracy"])
            elif name == "digits" and args.recordings:
                ours = measure(HERE.parent / "digits", *run, "--var", f"data={args.recordings}")
                report(name, ours, peer(folder, ["digits", args.recordings]), ours["outputs"]["accuracy"]["continuous"])
            elif name == "tagger" and args.treebank:
                ours = measure(HERE.parent / "tagger", *run, "--var", f"data={args.treebank}", "--var", "format=parquet")
                report(name, ours, peer(folder, ["tagger", args.treebank]), ours["outputs"]["accuracy"])
            elif name not in ("digits", "tagger"):
                c = CONTESTS[name]
                c.write(folder)
                if c.trained[0]:
                    (folder / "main.hcl").write_text(c.trained[0])
                    measure(folder, *run, runs=1)
                    peer(folder, c.trained[1].split(), runs=1)
                (folder / "main.hcl").write_text(c.pipeline)
                ours = measure(folder, *run)
                report(name, ours, peer(folder, c.job.split()), ours["outputs"]["score"])


if __name__ == "__main__":
    main()
