"""Joins the spoken digits into strings, with pauses and noise.

usage: strings.py RECORDINGS FOLDER [SEED]
RECORDINGS is the folder of that name in the Free Spoken Digit Dataset.
Writes train/ and test/ (WAV), train.csv and test.csv (file, speaker, words), lexicon.txt, and boundaries.csv, which has
where each test word's recording lies, in seconds. Takes 0 to 9 of each recording go to the test side only.
"""
import csv
import sys
import wave
from pathlib import Path

import numpy as np

RATE, DECIBELS = 8000, 15
LEXICON = {"zero": "Z IH R OW", "one": "W AH N", "two": "T UW", "three": "TH R IY", "four": "F AO R", "five": "F AY V",
           "six": "S IH K S", "seven": "S EH V AH N", "eight": "EY T", "nine": "N AY N"}
WORDS = list(LEXICON)


def read(path: Path) -> np.ndarray:
    with wave.open(str(path)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2").astype(float)


def write(path: Path, samples: np.ndarray) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples.clip(-32768, 32767).astype("<i2").tobytes())


def table(path: Path, *rows: tuple) -> None:
    with open(path, "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def make(recordings: Path, folder: Path, seed: int) -> None:
    rng = np.random.default_rng(seed)
    speakers = sorted({p.name.split("_")[1] for p in recordings.glob("*.wav")})
    boundaries = []
    for side, count, takes in (("train", 1200, range(10, 50)), ("test", 600, range(10))):
        (folder / side).mkdir(parents=True)
        lines = []
        for i in range(count):
            name, speaker, digits = f"{side}-{i:04}.wav", rng.choice(speakers), rng.integers(10, size=rng.integers(1, 8))
            sounds = [read(recordings / f"{d}_{speaker}_{rng.choice(takes)}.wav") for d in digits]
            samples = np.zeros(rng.integers(800, 2400))
            for digit, sound in zip(digits, sounds):
                if side == "test":
                    boundaries.append((name, WORDS[digit], len(samples) / RATE, (len(samples) + len(sound)) / RATE))
                samples = np.r_[samples, sound, np.zeros(rng.integers(1600) * rng.integers(2))]
            samples = np.r_[samples, np.zeros(rng.integers(800, 2400))]
            write(folder / side / name, samples + rng.normal(0, np.concatenate(sounds).std() * 10 ** (-DECIBELS / 20), len(samples)))
            lines.append((name, speaker, " ".join(WORDS[d] for d in digits)))
        table(folder / f"{side}.csv", ("file", "speaker", "words"), *lines)
    table(folder / "boundaries.csv", ("file", "word", "start", "end"), *boundaries)
    (folder / "lexicon.txt").write_text("".join(f"{word} {phones}\n" for word, phones in LEXICON.items()))


if __name__ == "__main__":
    make(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 0)
