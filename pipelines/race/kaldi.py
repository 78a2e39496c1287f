"""Trains Kaldi's flat-start GMM-HMMs on the strings of strings.py, and prints the word error rate and the seconds.

usage: kaldi.py FOLDER words|phones      (conda-forge's kaldi must be in PATH)
MFCCs less each utterance's mean, with deltas; 8 states a word or 3 a phone; optional silence; 20 rounds of Viterbi
training that grow to 6 Gaussians a state. Alignment and decoding run in two processes.
"""
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

folder, by_words = Path(sys.argv[1]).resolve(), sys.argv[2] == "words"
lexicon = {word: [word] if by_words else phones for word, *phones in map(str.split, (folder / "lexicon.txt").read_text().splitlines())}
units = {unit: i + 1 for i, unit in enumerate(["sil", *sorted({u for spelt in lexicon.values() for u in spelt})])}
words = {word: i + 1 for i, word in enumerate(lexicon)}
states, rounds = 8 if by_words else 3, 20
scales = "--transition-scale=1 --self-loop-scale=0.1"
scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)


def sh(*commands: str) -> None:
    """Runs the commands side by side."""
    with open("log", "a") as log:
        running = [subprocess.Popen(c, shell=True, stderr=log, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}) for c in commands]
        statuses = [p.wait() for p in running]
        if any(statuses):
            sys.exit(Path("log").read_text()[-2000:])


def both(command: str) -> None:
    sh(*(command.replace("JOB", job) for job in "01"))


def topology(members: list[int], n: int) -> str:
    chain = "".join(f"<State> {s} <PdfClass> {s} <Transition> {s} 0.75 <Transition> {s + 1} 0.25 </State>\n" for s in range(n))
    return f"<TopologyEntry> <ForPhones> {' '.join(map(str, members))} </ForPhones>\n{chain}<State> {n} </State> </TopologyEntry>\n"


def prepare() -> None:
    Path("topo").write_text(f"<Topology>\n{topology([1], 3)}{topology(list(units.values())[1:], states)}</Topology>\n")
    arcs, node = ["0 1 0 0 0.69", "0 2 0 0 0.69", "2 1 1 0"], 2
    for word, spelt in lexicon.items():
        at = 1
        for i, unit in enumerate(spelt):
            node += 1
            arcs.append(f"{at} {node} {units[unit]} {0 if i else words[word]}")
            at = node
        arcs += [f"{at} 1 0 0 0.69", f"{at} 2 0 0 0.69"]
    Path("L.txt").write_text("\n".join([*arcs, "1", ""]))
    Path("G.txt").write_text("loop\n" + "".join(f"{at} 1 {w} {w} 2.3\n" for at in (0, 1) for w in words.values()) + "1\n\n")
    sh("fstcompile L.txt | fstarcsort --sort_type=olabel > L.fst")
    for side in ("train", "test"):
        with open(folder / f"{side}.csv") as file:
            rows = list(csv.DictReader(file))
        for job in (0, 1):
            Path(f"{side}{job}.scp").write_text("".join(f"{r['file']} {folder / side / r['file']}\n" for r in rows[job::2]))
            Path(f"{side}{job}.text").write_text("".join(f"{r['file']} {' '.join(str(words[w]) for w in r['words'].split())}\n" for r in rows[job::2]))


prepare()
began = time.perf_counter()
for side in ("train", "test"):
    both(f"compute-mfcc-feats --sample-frequency=8000 --dither=0 --use-energy=false scp:{side}JOB.scp ark:- |"
         f" apply-cmvn-sliding --center --cmn-window=2000 ark:- ark:- | add-deltas ark:- ark:{side}JOB.ark")
featured = time.perf_counter()
sh("gmm-init-mono --train-feats=ark:train0.ark topo 39 model tree")
both("compile-train-graphs tree model L.fst ark:trainJOB.text ark:graphsJOB && align-equal-compiled ark:graphsJOB ark:trainJOB.ark ark:aliJOB")
for i in range(rounds):
    align = f"gmm-align-compiled {scales} --acoustic-scale=0.1 --beam=10 --retry-beam=40 model ark:graphsJOB ark:trainJOB.ark ark:aliJOB && "
    both(align * (i > 0) + "gmm-acc-stats-ali model ark:trainJOB.ark ark:aliJOB accJOB")
    total = int((3 + states * (len(units) - 1)) * min(6, 1 + i / 3))
    sh(f"gmm-est --mix-up={total} --power=0.25 model 'gmm-sum-accs - acc0 acc1|' model")
trained = time.perf_counter()
sh(f"compile-train-graphs-fsts {scales} tree model L.fst ark,t:G.txt ark:loop.ark && tail -c +6 loop.ark > loop.fst")  # less its key
both("gmm-decode-faster --acoustic-scale=0.1 --beam=16 model loop.fst ark:testJOB.ark ark,t:saidJOB")
decoded = time.perf_counter()
sh("cat said0 said1 > said; cat test0.text test1.text > truth; compute-wer --text --mode=all ark:truth ark:said | head -1")
print(f"features {featured - began:.2f} s, training {trained - featured:.2f} s, decoding {decoded - trained:.2f} s")
