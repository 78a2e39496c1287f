"""Races baum and Kaldi from WAV files to words, on strings of spoken digits, and prints a line of a table for each.

usage: speech.py --baum PATH --recordings FOLDER [--seed N] [--no-kaldi]
--recordings names the Free Spoken Digit Dataset's.
"""
import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from strings import make

HERE = Path(__file__).resolve().parent
# The first two have Kaldi's sizes, and like it they know nothing of the speakers.
MODELS = {
    "words": {"states": "8", "components": "6", "within": "sequence"},
    "phones": {"states": "3", "components": "6", "within": "sequence", "phones": "true"},
    "larger words": {},
}
SLACK = 0.05  # seconds by which a word may reach past its recording, as far as a frame and its deltas see


def baum(program: Path, folder: Path, variables: dict[str, str], *flags: str) -> tuple[dict, float]:
    """Runs the pipeline, and returns its report and its seconds."""
    given = variables | {"data": str(folder), "most_errors": "1"}
    command = [str(program), "run", "--json", "--cache=.baum", *flags, *(f"--var={name}={value}" for name, value in given.items())]
    began = time.perf_counter()
    report = subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL)
    return json.loads(report), time.perf_counter() - began


def kaldi(folder: Path, units: str) -> tuple[float, float]:
    """Returns the word error rate and the seconds."""
    programs = Path(sys.prefix).parent / "kaldi" / "bin"
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    said = subprocess.check_output([sys.executable, str(HERE / "kaldi.py"), str(folder), units], env=environment, text=True)
    return float(re.findall(r"%WER ([\d.]+)", said)[0]) / 100, sum(map(float, re.findall(r"([\d.]+) s\b", said)))


def within(folder: Path) -> str:
    """Counts the aligned words whose middle lies in their recording, and those that lie there whole."""
    found, truth = pd.read_csv(folder / "results/times.csv"), pd.read_csv(folder / "boundaries.csv")
    middle = ((found.start_seconds + found.end_seconds) / 2).between(truth.start, truth.end)
    whole = (found.start_seconds >= truth.start - SLACK) & (found.end_seconds <= truth.end + SLACK)
    return f"{middle.sum()} | {whole.sum()} of {len(truth)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baum", type=Path, required=True)
    parser.add_argument("--recordings", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-kaldi", action="store_true")
    options = parser.parse_args()
    print("| Units | baum's errors | Seconds | Kaldi's errors | Seconds | Ratio | Middle within | Whole within |\n| --- |" + " --: |" * 7)
    with tempfile.TemporaryDirectory() as scratch:
        folder, program = Path(scratch), options.baum.resolve()
        make(options.recordings, folder, options.seed)
        shutil.copy(HERE.parent / "connected-digits/main.hcl", folder)
        for name, variables in MODELS.items():
            _, seconds = baum(program, folder, variables, "--target=evaluate.test")
            report, _ = baum(program, folder, variables)
            peer = "| |"
            if variables and not options.no_kaldi:
                errors, peer_seconds = kaldi(folder, name)
                peer = f"{errors:.2%} | {peer_seconds:.1f} | {peer_seconds / seconds:.1f}x"
            print(f"| {name} | {report['outputs']['word_error_rate']:.2%} | {seconds:.2f} | {peer} | {within(folder)} |", flush=True)
            shutil.rmtree(folder / ".baum")  # Each timed run starts from nothing.


if __name__ == "__main__":
    main()
