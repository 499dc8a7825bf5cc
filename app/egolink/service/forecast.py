"""What the model says of a selection and its variants. A model that did not beat chance gives no figures."""

from typing import NamedTuple

import numpy as np

from egolink.graph.dictionary import Facts
from egolink.graph.terms import Term
from egolink.pipeline.learning import knowledge, target_of
from egolink.service.messages import Prediction, Reason
from egolink.service.snapshot import Snapshot
from egolink.service.variants import Variants


class Forecast(NamedTuple):
    prediction: Prediction
    probabilities: list[dict[str, float] | None]
    """For each of `Variants.entities`."""


def forecast(snapshot: Snapshot, variants: Variants, facts: Facts, stored: Term | None) -> Forecast:
    run, layout = snapshot.run, snapshot.layout
    none: list[dict[str, float] | None] = [None] * len(variants.entities)
    if not (run.model and run.training):
        return Forecast(Prediction(status="no_model", statement=run.why_no_model), none)
    metrics = run.training["metrics"]
    if not run.model.validated:
        statement = "There were too few labels to test the model against chance, so no prediction is given."
        return Forecast(Prediction(status="no_evidence", statement=statement), none)
    figures = f"AUC {metrics['auc']:.2f}, 95% interval {metrics['auc_low']:.2f} to {metrics['auc_high']:.2f}"
    if run.model.verdict != "better_than_chance":
        statement = f"In cross-validation the model was no better than chance ({figures}), so no prediction is given."
        return Forecast(Prediction(status="no_evidence", statement=statement), none)

    known = knowledge(layout.project, variants.terms, facts, np.empty((0, 3), np.int32))
    predictions = run.model.predict(known, variants.entities)
    if not predictions.scored[0]:
        statement = f"This model scores only the {layout.entity_noun}s that it was trained with, in predictions.csv."
        return Forecast(Prediction(status="not_scored", statement=statement), none)
    probabilities = [
        dict(zip(predictions.classes, row, strict=True)) if scored else None
        for row, scored in zip(predictions.probabilities.round(6).tolist(), predictions.scored, strict=True)
    ]
    statement = f"In cross-validation the model beat chance ({figures}). It shows associations, not causes."
    if stored and run.model.known.subjects.find(stored) is not None:
        statement += f" It learnt from this {layout.entity_noun}, so this is no test of it."
    reasons = [
        Reason(
            sentence=each.fact(snapshot.wording), hypothesis=each.deduced, favours=each.favours, strength=each.strength
        )
        for each in predictions.reasons[0]
    ]
    prediction = Prediction(
        status="predicted",
        statement=statement,
        meaning=target_of(layout.project).meaning,
        probabilities=probabilities[0],
        reasons=reasons,
    )
    return Forecast(prediction, probabilities)
