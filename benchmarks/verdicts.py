"""How often the verdicts are right, on cohorts whose truth is known.

python -m benchmarks.verdicts [--nulls 200] [--signals 20]
"""

import argparse
import os
import time
from itertools import cycle
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from benchmarks.cohorts import DEDUCED_EFFECTS, DRUG_EFFECTS, NO_EFFECT, PREDICTOR, TARGET, Effect, generate
from egolink.embed.settings import Training
from egolink.evaluate.classification import assess
from egolink.evaluate.metrics import auc


class Trial(NamedTuple):
    effect: str
    better_than_chance: bool
    deduction_helps: bool
    auc: float
    basic_auc: float
    generating_auc: float
    seconds: float


class Size(NamedTuple):
    treatments: int
    drugs: int
    training: Training


def run_trial(name: str, effect: Effect, seed: int, size: Size) -> Trial:
    cohort = generate(effect, seed, treatments=size.treatments, drugs=size.drugs)
    started = time.process_time()
    metrics = assess(
        cohort.basic,
        cohort.enriched,
        cohort.examples,
        target=TARGET,
        predictor=PREDICTOR,
        training=size.training,
        seed=seed,
    ).metrics
    return Trial(
        name,
        metrics["verdict"] == "better_than_chance",
        bool(metrics["deduction_helps"]),
        float(metrics["auc"] or 0),
        float(metrics["auc_basic"] or 0),
        auc(cohort.examples.labels, np.column_stack([1 - cohort.probabilities, cohort.probabilities])),
        time.process_time() - started,
    )


def table_row(title: str, trials: list[Trial]) -> str:
    _, better, helps, own, basic, generating, seconds = map(np.array, zip(*trials, strict=True))
    aucs = f"{own.mean():.3f} | {basic.mean():.3f} | {generating.mean():.3f} | {(generating - own).max():.3f}"
    return f"| {title} | {len(trials)} | {better.sum()} | {helps.sum()} | {aucs} | {seconds.mean():.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nulls", type=int, default=200, help="cohorts of each of the two kinds of null")
    parser.add_argument("--signals", type=int, default=20, help="cohorts whose response depends on deduced facts")
    parser.add_argument("--null-treatments", type=int, default=600)
    parser.add_argument("--null-epochs", type=int, default=2, help="signal cohorts always train with the defaults")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()

    null = Size(options.null_treatments, 60, Training(epochs=options.null_epochs))
    families = [
        ("No effect", NO_EFFECT, options.nulls, null),
        ("Single-drug effects only", DRUG_EFFECTS, options.nulls, null),
        ("Effects of deduced facts", DEDUCED_EFFECTS, options.signals, Size(1500, 120, Training())),
    ]
    print(f"Null cohorts have {null.treatments} treatments over {null.drugs} drugs; the others 1500 over 120.\n")
    print(
        "| Truth | Cohorts | Better than chance | Deduction helps | AUC | Basic graph | Generating probabilities "
        "| Largest shortfall | CPU s each |\n|---" + "|--:" * 8 + "|"
    )
    seed = options.seed
    with Parallel(n_jobs=options.jobs) as parallel:
        for title, effects, count, size in families:
            planned = zip(cycle(effects.items()), range(seed, seed := seed + count), strict=False)
            trials = parallel(delayed(run_trial)(name, effect, own, size) for (name, effect), own in planned)
            if trials:
                print(table_row(f"**{title}**", trials), flush=True)
            for name in list(effects)[:count] if len(effects) > 1 else []:
                print(table_row(name, [trial for trial in trials if trial.effect == name]), flush=True)


if __name__ == "__main__":
    main()
