"""The peers' side of commands.py. Runs one job in the present folder, and prints its seconds and its score.

usage: jobs.py JOB [ARGUMENT ...]
The seconds leave out Python's start and the imports. A job whose name starts with prepare is not raced.
"""
import json
import pickle
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

Work = Callable[[], float]


def rows(name: str = "rows.parquet", prefix: str = "x", label: str = "label", sequence: str = "sequence") -> tuple[Any, Any, Any]:
    """The features, the labels and the sequences' lengths."""
    table = pq.read_table(name)
    x = np.column_stack([table[c].to_numpy() for c in table.column_names if c.startswith(prefix)])
    y = table[label].to_numpy() if label in table.column_names else None
    return x, y, np.unique(table[sequence].to_numpy(), return_counts=True)[1] if sequence in table.column_names else None


def estimator(kind: str, size: int, iterations: int) -> Any:
    if kind in ("diag", "full"):
        from sklearn.mixture import GaussianMixture
        return GaussianMixture(size, covariance_type=kind, max_iter=iterations, random_state=0)
    if kind == "qda":
        from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
        return QuadraticDiscriminantAnalysis()
    from hmmlearn import hmm
    model = hmm.CategoricalHMM if kind == "discrete" else hmm.GaussianHMM
    return model(size, n_iter=iterations, implementation="scaling", random_state=0)


def train(kind: str, size: str, iterations: str) -> Work:
    model = estimator(kind, int(size), int(iterations))

    def work() -> float:
        x, _, lengths = rows()
        return model.fit(x).lower_bound_ if lengths is None else model.fit(x, lengths).monitor_.history[-1] / len(x)

    return work


def prepare(kind: str, size: str) -> Work:
    x, y, lengths = rows()
    Path("model.pickle").write_bytes(pickle.dumps(estimator(kind, int(size), 1).fit(x, y if lengths is None else lengths)))
    return lambda: 0


def apply(method: str, count: str = "0") -> Work:
    model = pickle.loads(Path("model.pickle").read_bytes())

    def work() -> float:
        if method == "sample":
            return len(model.sample(int(count))[0])
        x, _, lengths = rows()
        return len(getattr(model, method)(*([x] if lengths is None else [x, lengths])))

    return work


def sweep() -> Work:
    from sklearn.mixture import GaussianMixture
    from sklearn.model_selection import GridSearchCV, KFold

    grid = {"n_components": range(1, 26), "covariance_type": ["full", "tied", "diag", "spherical"]}
    return lambda: GridSearchCV(GaussianMixture(), grid, cv=KFold(5, shuffle=True), n_jobs=-1, refit=False).fit(rows()[0]).best_score_


def logistic() -> Work:
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import scale

    def work() -> float:
        x, y, _ = rows()
        x = scale(x)
        return np.log(LogisticRegression(max_iter=1000).fit(x, y).predict_proba(x)[np.arange(len(y)), y]).mean()

    return work


def read(kind: str) -> Work:
    import pyarrow.csv
    import pyarrow.dataset  # read_table would import it, and be charged for that.

    return lambda: (pq.read_table if kind == "parquet" else pyarrow.csv.read_csv)(f"rows.{kind}").num_rows


def cepstra(path: Path) -> Any:
    import librosa

    sound, rate = librosa.load(path, sr=None)
    return librosa.feature.mfcc(y=sound, sr=rate, n_mfcc=13, n_fft=256, win_length=200, hop_length=80, n_mels=26)


def mfcc() -> Work:
    paths = sorted(Path().glob("*.wav"))
    cepstra(paths[0])  # librosa loads and compiles on its first call.
    return lambda: sum(cepstra(path).shape[1] for path in paths)


def accuracy(new: Callable[[], Any], training: list[tuple[Any, Any]], test: list[tuple[Any, Any]]) -> float:
    """Trains a left-to-right HMM for each class of some labelled sequences."""
    models = {}
    for label in {y for _, y in training}:
        own, model = [x for x, y in training if y == label], new()
        states = np.eye(model.n_components)
        model.startprob_, model.transmat_ = states[0], (states + np.eye(len(states), k=1) + np.diag(states[-1])) / 2
        models[label] = model.fit(np.vstack(own), [len(x) for x in own])
    return float(np.mean([max(models, key=lambda label: models[label].score(x)) == y for x, y in test]))


def vowels(folder: str) -> Work:
    from hmmlearn import hmm

    def utterances(part: str) -> list[tuple[Any, Any]]:
        x, y, lengths = rows(f"{folder}/{part}.parquet", "c", "speaker", "utterance")
        ends = np.cumsum(lengths)
        return list(zip(np.split(x, ends[:-1]), y[ends - 1]))

    def new() -> Any:
        return hmm.GaussianHMM(3, "tied", n_iter=100, tol=0.05, init_params="mc", random_state=0)  # 1e-4 a row, as baum's.

    return lambda: accuracy(new, utterances("train"), utterances("test"))


def digits(folder: str) -> Work:
    import librosa
    from hmmlearn import hmm

    def work() -> float:
        parts: tuple[list[Any], list[Any]] = ([], [])
        for path in sorted(Path(folder).glob("*.wav")):
            digit, _, index = path.stem.split("_")
            m = cepstra(path)
            slopes = [librosa.feature.delta(m, width=5, order=order, mode="nearest") for order in (1, 2)]
            parts[int(index) < 5].append((np.vstack([m, *slopes]).T, digit))
        # With the eight states that baum's pipeline has, hmmlearn's parameters turn to NaN.
        return accuracy(lambda: hmm.GMMHMM(5, 4, n_iter=15, init_params="mcw", random_state=0), *parts)

    return work


def tagger(folder: str) -> Work:
    from nltk.tag.tnt import TnT

    def sentences(part: str) -> list[list[tuple[str, str]]]:
        table = pq.read_table(f"{folder}/{part}.parquet", columns=["sentence", "word", "tag"]).to_pydict()
        found: dict[Any, list[tuple[str, str]]] = {}
        for sentence, word, tag in zip(table["sentence"], table["word"], table["tag"]):
            found.setdefault(sentence, []).append((word, tag))
        return list(found.values())

    def work() -> float:
        model = TnT(C=True)
        model.train(sentences("train"))
        return model.accuracy(sentences("test"))

    return work


def main() -> None:
    warnings.simplefilter("ignore")
    work = globals()[sys.argv[1]](*sys.argv[2:])
    start = time.perf_counter()
    score = float(work())
    print(json.dumps({"seconds": time.perf_counter() - start, "outputs": {"score": score}}))


if __name__ == "__main__":
    main()
