"""A validation's verdicts: as flat metrics, and in plain words."""

import numpy as np

from egolink.evaluate.assessment import Metrics, Validation
from egolink.evaluate.metrics import brier, calibration_error
from egolink.evaluate.significance import ALPHA
from egolink.predict.model import Verdict

UNVALIDATED: Metrics = {"validated": False, "verdict": "no_evidence", "deduction_helps": False, "auc": None}


def verdict(validation: Validation) -> Verdict:
    return "better_than_chance" if validation.p_value <= ALPHA else "no_evidence"


def is_borderline(validation: Validation) -> bool:
    """The seed draws the folds and the permutations, and that alone moves a p-value by a factor of about three."""
    return ALPHA / 3 < validation.p_value <= ALPHA * 3


def deduction_helps(validation: Validation) -> bool:
    wins = [control.p_value is not None and control.p_value <= ALPHA for control in validation.controls]
    return verdict(validation) == "better_than_chance" and bool(wins) and all(wins)


def as_metrics(validation: Validation) -> Metrics:
    own, labels, probabilities = validation.predictor, validation.labels, validation.probabilities
    shares = np.bincount(labels, minlength=probabilities.shape[1]) / len(labels)
    metrics: Metrics = {
        "validated": True,
        "verdict": verdict(validation),
        "borderline": is_borderline(validation),
        "deduction_helps": deduction_helps(validation),
        "auc": own.auc,
        "auc_low": own.low,
        "auc_high": own.high,
        "p_value": validation.p_value,
        "permutations": len(validation.chance_aucs),
        "auc_chance": float(validation.chance_aucs.mean()),
        "brier": brier(labels, probabilities),
        "brier_chance": brier(labels, np.broadcast_to(shares, probabilities.shape)),
        "calibration_error": calibration_error(labels, probabilities),
        "accuracy": float((probabilities.argmax(axis=1) == labels).mean()),
        "accuracy_chance": float(shares.max()),
    }
    for rival in validation.controls + validation.baselines:
        metrics |= {
            f"auc_{rival.name}": rival.auc,
            f"auc_{rival.name}_low": rival.low,
            f"auc_{rival.name}_high": rival.high,
            f"p_value_{rival.name}": rival.p_value,
        }
    return metrics


def in_words(validation: Validation) -> str:
    own = validation.predictor
    figures = f"AUC {own.auc:.2f}, 95% interval {own.low:.2f} to {own.high:.2f}, p = {validation.p_value:.3f}"
    close = " That is a close call, which another seed could reverse." * is_borderline(validation)
    if verdict(validation) == "no_evidence":
        return f"There is no evidence that the model predicts better than chance ({figures}).{close}"
    message = f"The model predicts better than chance ({figures}).{close}"
    if not validation.controls:
        return message
    basic, random = validation.controls
    finding = "The deductions help" if deduction_helps(validation) else "There is no evidence that the deductions help"
    return f"{message} {finding} (AUC {basic.auc:.2f} without them, {random.auc:.2f} with random links instead)."
