"""Classify entities by where their extreme measurements lie in a network."""

import logging
from pathlib import Path

from egolink.embed import training as trainer
from egolink.embed.settings import Training
from egolink.errors import InputError
from egolink.evaluate.assessment import Metrics
from egolink.evaluate.classification import MIN_GROUPS
from egolink.evaluate.metrics import MIN_PER_CLASS
from egolink.evaluate.profiles.shuffle import shuffled
from egolink.evaluate.profiles.study import Cell, run_study
from egolink.evaluate.profiles.validation import final_model, validate
from egolink.files import write_csv, write_json
from egolink.pipeline.job import Job
from egolink.pipeline.predictions import deliver, deliver_from_saved
from egolink.pipeline.profile_data import ProfileData
from egolink.pipeline.profile_files import VECTORS_FILE, write_links, write_subgroups
from egolink.pipeline.reporting import heading, report_line
from egolink.pipeline.saved_model import read_training_run, start_model_folder
from egolink.pipeline.stages import Summary
from egolink.predict.predictions import Predictions
from egolink.predict.profiles.model import MIN_MEASURED_SHARE, PART, ProfileModel
from egolink.predict.profiles.settings import STUDY_MODELS
from egolink.predict.profiles.vectors import feature_vectors, network_fit
from egolink.report.page import plural
from egolink.report.profiles import ProfileReport

logger = logging.getLogger(__name__)

_UNVALIDATED: Metrics = {
    "validated": False,
    "verdict": "no_evidence",
    "network_helps": False,
    "auc": None,
    "auc_raw": None,
    "auc_permuted": None,
}
_TOO_FEW = (
    f"There is no model: it takes {MIN_GROUPS} independent labels, with {MIN_PER_CLASS} in each of two classes. "
    "If the data has them, check the label column's header, or the labels query."
)


def train(job: Job, folder: Path) -> Summary:
    return _run(ProfileData(job), job.single_training(), [], folder)


def study(job: Job, folder: Path) -> Summary:
    """The paper's grid, and the ordinary run, which alone sets the verdict."""
    data, (sampler, *others) = ProfileData(job), job.options.sampler or (None,)
    if others:
        raise InputError("Give one --sampler. This study compares models and tails.")
    trainings = [job.training(model, sampler) for model in dict.fromkeys(job.options.model or STUDY_MODELS)]
    if not data.can_validate:
        raise InputError(_TOO_FEW)
    with job.stopwatch.stage("train"):
        cells = run_study(
            data.cohort,
            data.network,
            data.features,
            trainings,
            checkpoints=job.checkpoints,
            cluster=job.options.cluster,
        )
    write_csv(folder / "study.csv", Cell._fields, cells)
    own = job.training(sampler=sampler)
    return [f"Study: {len(cells)} settings in {job.options.out / 'study.csv'}", *_run(data, own, cells, folder)]


def predict(job: Job, model_folder: Path, folder: Path) -> Summary:
    """The saved model holds the network's vectors, so only measurements are needed."""
    run, data = read_training_run(job.project, model_folder), ProfileData(job)
    if not (model_folder / f"{PART}.json").exists():
        raise InputError(f"The run that wrote {model_folder} had too few labels to fit a model.")
    model = ProfileModel.load(model_folder)
    present = len(set(model.features).intersection(data.measured.columns))
    if present < MIN_MEASURED_SHARE * model.usual_measured:
        raise InputError(
            f"{job.source.description} measures {present:,} of the {len(model.features):,} "
            f"{plural(data.settings.profiles.feature)} that the model reads. Use the same names as in training."
        )
    if present < len(model.features):
        logger.warning("Features that the model reads and the data lacks: %d.", len(model.features) - present)
    write_links(data, model.features, model.tails, model.vectors, folder)
    predictions = model.predict(data.measured, data.unlabelled)
    return deliver_from_saved(job, predictions, model, folder, trained_on_synthetic=run["synthetic"])


def _run(data: ProfileData, training: Training, cells: list[Cell], folder: Path) -> Summary:
    job, cohort, features = data.job, data.cohort, data.features
    with job.stopwatch.stage("train"):
        graphs = [data.network, shuffled(data.network, cohort.seed)] if data.can_validate else [data.network]
        fits = [network_fit(graph, training, cohort.seed) for graph in graphs]
        embeddings = trainer.train(fits, checkpoints=job.checkpoints, cluster=job.options.cluster)
        vectors, *control = (feature_vectors(embedding, features) for embedding in embeddings)
        outcome = validate(cohort, vectors, *control) if control else None
        model = final_model(cohort, features, vectors, outcome.validation) if outcome else None
    with job.stopwatch.stage("predict"):
        tails = model.tails if model else data.tails_without_model()
        links, entity_vectors, linking = write_links(data, features, tails, vectors, folder)
        subgroups = write_subgroups(data, features, links, entity_vectors, folder)
        predictions = model.predict(data.measured, data.unlabelled) if model else Predictions.none(cohort.classes)

    reference = None if cohort.control is None else cohort.classes[cohort.control]
    metrics = (outcome.metrics if outcome else _UNVALIDATED) | linking._asdict()
    metrics |= {"model": training.model, "control_class": reference, "subgroups": int(subgroups.members.max())}
    metrics |= cohort.settings.model_dump(include={"method", "tail", "folds", "repeats"})
    metrics |= {"labelled": len(data.labelled), "unlabelled": len(data.unlabelled), "synthetic": job.source.synthetic}
    write_json(folder / "metrics.json", metrics)
    model_folder = start_model_folder(job, folder, metrics)
    if model:
        model.save(model_folder)
    with job.stopwatch.stage("report"):
        ProfileReport(
            heading=heading(job),
            target=data.settings.target,
            settings=cohort.settings,
            training=training,
            class_counts=data.examples.class_counts,
            grouped=any(data.examples.groups),
            reference=reference,
            linking=linking,
            outcome=outcome,
            subgroups=subgroups,
            study=cells,
            wording=job.deduction.wording,
        ).write(folder)
    return [
        f"The reference is {f'the class {reference}' if reference else f'every {data.settings.target.entity}'}.",
        outcome.message if outcome else _TOO_FEW,
        f"Vectors: {len(data.subjects):,} in {job.options.out / VECTORS_FILE}",
        *deliver(job, predictions, model, folder, synthetic=job.source.synthetic),
        report_line(job),
    ]
