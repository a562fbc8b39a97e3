"""How useful the certified cut is, and how quickly it comes, beside MAPIE.

    python benchmarks/threshold.py               # a quick look
    python benchmarks/threshold.py --runs 2000   # the published figures

A fifth of the rows are positive. The latent score is N(0, 1) for negatives and N(2.5, 1) for positives, and both tools
get its true posterior probability. So the true recall and the true precision of any cut are known exactly.
"""

import argparse
import math
import time
import tracemalloc
import warnings
from dataclasses import dataclass

import numpy as np
from mapie.risk_control import BinaryClassificationController
from measuring import print_header, print_row, require_data
from scipy.special import expit, logit, ndtr

import atmost as am

PREVALENCE, SHIFT = 0.2, 2.5
OFFSET = logit(PREVALENCE) - SHIFT**2 / 2


@dataclass(frozen=True)
class Setting:
    quantity: str
    limit: float
    rows: int
    # The share of the negatives that get the very highest scores, as mislabelled rows do.
    on_top: float = 0.0

    @property
    def requirement(self):
        return f"{self.quantity}{'<=' if self.quantity == 'fpr' else '>='}{self.limit:.0%}"

    def sample(self, seed):
        generator = np.random.default_rng(seed)
        labels = (generator.random(self.rows) < PREVALENCE).astype(int)
        latent = generator.normal(size=self.rows) + SHIFT * labels
        latent[(labels == 0) & (generator.random(self.rows) < self.on_top)] += 9
        return labels, expit(SHIFT * latent + OFFSET)

    def truth(self, cut):
        """The true recall at a cut, and whether the cut truly meets the target."""
        latent = (logit(np.clip(cut, 0, 1)) - OFFSET) / SHIFT
        recall = ndtr(SHIFT - latent)
        fpr = (1 - self.on_top) * ndtr(-latent) + self.on_top * ndtr(9 - latent)
        hits, false_alarms = PREVALENCE * recall, (1 - PREVALENCE) * fpr
        return recall, fpr <= self.limit if self.quantity == "fpr" else hits >= self.limit * (hits + false_alarms)

    @property
    def oracle(self):
        recall, meets = self.truth(np.linspace(0, 1, 100_001))
        return recall[meets].max()


def ours(setting, labels, scores):
    return am.threshold(labels, scores, require=setting.requirement).threshold


def mapie(setting, labels, scores, method="bonferroni_holm"):
    controller = BinaryClassificationController(
        lambda column: np.column_stack([1 - column[:, 0], column[:, 0]]),
        setting.quantity,
        setting.limit,
        confidence_level=0.95,
        fwer_method=method,
    )
    controller.calibrate(scores[:, None], labels)
    return controller.best_predict_param


def mapie_sequence(setting, labels, scores):
    return mapie(setting, labels, scores, "fixed_sequence")


TOOLS = {"atmost": ours, "MAPIE default": mapie, "MAPIE fixed sequence": mapie_sequence}
SETTINGS = [
    Setting("precision", 0.9, 1000),
    Setting("precision", 0.9, 10_000),
    Setting("fpr", 0.01, 1000),
    Setting("precision", 0.9, 10_000, on_top=0.003),
]


def usefulness(runs):
    print(f"Mean true recall over {runs:,} runs, a refusal counted as 0; in brackets, runs refused and target missed.")
    print_header("Target", "Rows", "Known distribution", *TOOLS)
    for setting in SETTINGS:
        cells = []
        for tool in TOOLS.values():
            cuts = [tool(setting, *setting.sample(seed)) for seed in range(runs)]
            recalls, meets = setting.truth(np.array([cut for cut in cuts if cut is not None], float))
            error = np.append(recalls, np.zeros(runs - len(recalls))).std() / math.sqrt(runs)
            refused, missed = 1 - len(recalls) / runs, (~meets).sum() / runs
            cells.append(f"{recalls.sum() / runs:.3f} ± {error:.3f} ({refused:.0%}, {missed:.1%})")
        name = setting.requirement + (f", {setting.on_top:.1%} of negatives on top" if setting.on_top else "")
        print_row(name, f"{setting.rows:,}", f"{setting.oracle:.3f}", *cells)


def cost(tool, setting, sample):
    start = time.process_time()
    cut = tool(setting, *sample)
    seconds = time.process_time() - start
    tracemalloc.start()
    tool(setting, *sample)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6, setting.truth(cut)[0]


def scale():
    print("\nOn 1,000,000 rows: CPU seconds, peak MB allocated, and true recall.")
    print_header("Target", "atmost", "MAPIE default", "Times faster", "Share of the memory")
    for setting in (Setting("precision", 0.9, 10**6), Setting("fpr", 0.01, 10**6)):
        sample = setting.sample(0)
        own, peer = cost(ours, setting, sample), cost(mapie, setting, sample)
        cells = (f"{seconds:.2f} s, {size:,.0f} MB, {recall:.3f}" for seconds, size, recall in (own, peer))
        print_row(setting.requirement, *cells, f"{peer[0] / own[0]:.0f}", f"{own[1] / peer[1]:.1%}")


def real_scores():
    path = require_data("predictions") / "imdb.csv"
    labels, scores = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(1, 3)).T
    print("\nOn imdb.csv with fpr<=1%.")
    print_header("Tool", "Cut", "Recall in the sample")
    for name, tool in TOOLS.items():
        cut = tool(Setting("fpr", 0.01, len(labels)), labels.astype(int), scores.clip(0, 1))
        recall = 0 if cut is None else (scores[labels == 1] > cut).mean()
        print_row(name, "none" if cut is None else f"{cut:.4f}", f"{recall:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=100)
    warnings.simplefilter("ignore")
    usefulness(parser.parse_args().runs)
    scale()
    real_scores()
