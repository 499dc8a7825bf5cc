"""Where a classifier's predictions go: two tables, and on request the endpoint."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from egolink.files import write_csv
from egolink.graph.terms import RDF_TYPE, XSD, Triple, iri, literal, text_of
from egolink.graph.wording import Wording
from egolink.pipeline.job import Job
from egolink.predict.model import Verdict
from egolink.predict.predictions import Predictions

logger = logging.getLogger(__name__)

PREDICTIONS_FILE = "predictions.csv"
REASONS_FILE = "reasons.csv"
_PREDICTED = "urn:egolink:predicted:"


class Judged(Protocol):
    """A model, as far as its evaluation goes."""

    @property
    def validated(self) -> bool: ...

    @property
    def verdict(self) -> Verdict: ...


def deliver(job: Job, predictions: Predictions, model: Judged | None, folder: Path, *, synthetic: bool) -> list[str]:
    _write_tables(folder, predictions, model, job.deduction.wording, synthetic=synthetic)
    published = [] if job.command == "study" else _publish(job, predictions, model)
    return [*published, f"Predictions: {len(predictions.subjects):,} in {job.options.out / PREDICTIONS_FILE}"]


def deliver_from_saved(
    job: Job, predictions: Predictions, model: Judged, folder: Path, *, trained_on_synthetic: bool
) -> list[str]:
    """No report comes with these, so the summary carries the warnings."""
    if trained_on_synthetic and not job.source.synthetic:
        logger.warning("The model was trained on synthetic data, so its predictions say nothing about real cases.")
    summary = deliver(job, predictions, model, folder, synthetic=trained_on_synthetic or job.source.synthetic)
    if model.verdict != "better_than_chance":
        summary.append("The model did not beat chance, so do not rely on these.")
    return summary


def _write_tables(
    folder: Path, predictions: Predictions, model: Judged | None, wording: Wording, *, synthetic: bool
) -> None:
    """Each row says how far it can be trusted, since a table travels without its report."""
    standing = model.verdict if model and model.validated else "unvalidated"
    rows = [
        [
            text_of(subject),
            predicted if scored else "",
            *probabilities,
            " ".join(
                [standing if scored else "no_facts"] + ["unseen_members"] * bool(unseen) + ["synthetic"] * synthetic
            ),
        ]
        for subject, predicted, probabilities, scored, unseen in zip(
            predictions.subjects,
            predictions.predicted if predictions.subjects else [],
            predictions.probabilities.round(6).tolist(),
            predictions.scored,
            predictions.unseen,
            strict=True,
        )
    ]
    header = ["subject", "prediction", *(f"p_{name}" for name in predictions.classes), "status"]
    write_csv(folder / PREDICTIONS_FILE, header, rows)
    write_csv(folder / REASONS_FILE, ["subject", "kind", "detail", "weight"], _reasons(predictions, wording))


def _reasons(predictions: Predictions, wording: Wording) -> Iterator[Sequence[object]]:
    for subject, reasons, similar, unseen in zip(
        map(text_of, predictions.subjects), predictions.reasons, predictions.similar, predictions.unseen, strict=True
    ):
        yield from ([subject, "fact", each.sentence(wording), round(each.strength, 3)] for each in reasons)
        for each in similar:
            yield [subject, "similar", f"{text_of(each.subject)} is {each.label}", round(each.similarity, 3)]
        yield from ([subject, "unseen", wording.name(member), ""] for member in unseen)


def _publish(job: Job, predictions: Predictions, model: Judged | None) -> list[str]:
    """Only a model that beat chance may speak in the endpoint; any other takes back what an earlier one said."""
    if not job.source.is_endpoint:
        return []
    publisher, store = job.publisher("predictions"), job.source.store
    if not (model and model.verdict == "better_than_chance"):
        if store.writable and publisher.withdraw():
            return ["The predictions published earlier are withdrawn, since there is no evidence for them now."]
        if not store.writable and publisher.current():
            logger.warning("Earlier predictions are still published. Withdrawing them needs --update-endpoint.")
        return ["No predictions are published without evidence for them."] * job.options.publish_predictions
    if not job.options.publish_predictions:
        return []
    publication, _ = publisher.publish(
        _as_triples(predictions), job.provenance(used=job.deductions_id), confirm_drop=job.options.confirm_drop
    )
    return [f"The predictions are published in <{publication.graph}>."]


def _as_triples(predictions: Predictions) -> Iterator[Triple]:
    for subject, predicted, probabilities, scored in zip(
        predictions.subjects, predictions.predicted, predictions.probabilities, predictions.scored, strict=True
    ):
        if not scored:
            continue
        yield subject, iri(f"{_PREDICTED}class"), literal(predicted)
        for name, probability in zip(predictions.classes, probabilities, strict=True):
            node = iri(_PREDICTED + hashlib.sha256(f"{subject} {name}".encode()).hexdigest())
            yield subject, iri(f"{_PREDICTED}estimate"), node
            yield node, RDF_TYPE, iri(f"{_PREDICTED}Estimate")
            yield node, iri(f"{_PREDICTED}of"), literal(name)
            # A decimal, because Virtuoso rounds doubles.
            yield node, iri(f"{_PREDICTED}probability"), literal(f"{probability:.4f}", datatype=f"{XSD}decimal")
