"""Regress: mine patterns, and predict numeric targets from them and from fingerprints."""

import shutil
from pathlib import Path

import numpy as np

from egolink import progress
from egolink.datalog.mining.joins import feature_table
from egolink.datalog.mining.language import Language
from egolink.datalog.mining.miner import Mined, mine
from egolink.datalog.mining.writing import pattern_name, rule_file, sentence
from egolink.errors import InputError
from egolink.evaluate.regression import FEATURE_SETS, FINGERPRINTS, PATTERNS, Assessment, assess, inner_folds
from egolink.files import write_csv, write_json
from egolink.graph.terms import local_name, text_of
from egolink.pipeline.job import Job
from egolink.pipeline.measured import Measured, read_targets
from egolink.pipeline.predictions import PREDICTIONS_FILE
from egolink.pipeline.reporting import heading, report_line
from egolink.pipeline.saved_model import read_training_run, start_model_folder
from egolink.pipeline.stages import Summary
from egolink.predict.numeric.model import PatternModel
from egolink.project.tasks.regress import Settings
from egolink.report.regression import Results, write_report, write_tables

_PATTERNS_FILE = "patterns.dl"
_BACKGROUND_FOLDER = "background"


def train(job: Job, folder: Path) -> Summary:
    settings, terms, seed = _settings(job), job.deduction.terms, job.options.seed
    language = _language(job)
    measured = Measured.read(job, settings.target, language.described)
    mined = _mine(job, language)
    with job.stopwatch.stage("match"), progress.task("Matching patterns"):
        matched = feature_table(mined.patterns, terms.encode(measured.entities), language.facts, terms)
    features = {PATTERNS: matched.astype(np.float32)}
    if measured.fingerprints is not None:
        features[FINGERPRINTS] = measured.fingerprints
    with job.stopwatch.stage("evaluate"):
        assessment = assess(features, measured.values, measured.groups, settings.target, seed)
    with job.stopwatch.stage("train"):
        folds = inner_folds(measured.groups, seed)
        model = PatternModel.fit(mined.patterns, matched, measured.targets, measured.values, folds)

    metrics = assessment.metrics | {
        "patterns": len(mined.patterns),
        "examples": mined.examples,
        "entities": len(measured.entities),
        "groups": int(measured.groups.max()) + 1,
        "targets": len(measured.targets),
        "folds": settings.target.folds,
        "synthetic": job.source.synthetic,
    }
    write_json(folder / "metrics.json", metrics)
    model.save(start_model_folder(job, folder, metrics))
    sentences = [sentence(pattern, settings.mining.about, job.deduction.wording) for pattern in mined.patterns]
    _write_rules(job, folder, language, mined, sentences)
    write_csv(
        folder / "features.csv",
        ["subject", *(pattern_name(number) for number in range(1, len(sentences) + 1))],
        ([text_of(entity), *row] for entity, row in zip(measured.entities, matched.astype(int).tolist(), strict=True)),
    )
    predictions = _write_predictions(job, language, model, folder)
    with job.stopwatch.stage("report"):
        results = Results(assessment, mined, sentences, model, list(map(local_name, measured.targets)))
        write_tables(folder, results)
        warnings = [finding.summary for finding in (*job.deduction.findings, *measured.findings)]
        write_report(folder, heading(job), results, metrics, settings.mining, warnings)
    return [
        f"Mined {len(sentences):,} patterns over {mined.examples:,} examples: {job.options.out / _PATTERNS_FILE}",
        _result_line(assessment, len(measured.targets)),
        predictions,
        report_line(job),
    ]


def study(job: Job, folder: Path) -> Summary:
    raise InputError("This project has no embeddings to study. `egolink run` compares its features and learners.")


def predict(job: Job, model_folder: Path, folder: Path) -> Summary:
    read_training_run(job.project, model_folder)
    model, language = PatternModel.load(model_folder), _language(job)
    return [_write_predictions(job, language, model, folder)]


def _settings(job: Job) -> Settings:
    return job.project.settings_as(Settings)


def _language(job: Job) -> Language:
    project, deduction = job.project, job.deduction
    with job.stopwatch.stage("deduce"), progress.task("Deriving the modes' relations"):
        return Language.of(
            _settings(job).mining, project.program, deduction.extracted, deduction.terms, project.settings_file
        )


def _mine(job: Job, language: Language) -> Mined:
    with job.stopwatch.stage("mine"):
        mined = mine(language.modes, language.examples, language.facts, job.deduction.terms, _settings(job).mining)
    if not mined.patterns:
        raise InputError(
            f"{job.project.settings_file}: no pattern covers enough of the {mined.examples:,} examples. "
            "Lower mining.min_cover, or check mining.examples and the modes."
        )
    return mined


def _write_rules(job: Job, folder: Path, language: Language, mined: Mined, sentences: list[str]) -> None:
    """With a copy of the rules that the patterns rest on, so that the file loads as it is."""
    include = None
    if program := job.project.program:
        (folder / _BACKGROUND_FOLDER).mkdir()
        for path in program.files:
            shutil.copyfile(path, folder / _BACKGROUND_FOLDER / path.name)
        include = f"{_BACKGROUND_FOLDER}/{program.files[0].name}"
    (folder / _PATTERNS_FILE).write_text(rule_file(mined, sentences, language.bridges, include), encoding="utf-8")


def _write_predictions(job: Job, language: Language, model: PatternModel, folder: Path) -> str:
    """For the examples that have no value at all."""
    terms = job.deduction.terms
    entities = sorted(set(terms.decode(language.examples)) - set(read_targets(job, _settings(job).target)[0]))
    with job.stopwatch.stage("predict"):
        used = np.flatnonzero(model.weights.any(axis=0))
        matched = np.zeros((len(entities), len(model.patterns)), bool)
        patterns = [model.patterns[at] for at in used]
        matched[:, used] = feature_table(patterns, terms.encode(entities), language.facts, terms)
        rows = [[float(f"{value:.5g}") for value in row] for row in model.predict(matched).tolist()]
    header = ["subject", *map(local_name, model.targets)]
    write_csv(
        folder / PREDICTIONS_FILE, header, ([text_of(key), *row] for key, row in zip(entities, rows, strict=True))
    )
    return f"Predictions: {len(entities):,} in {job.options.out / PREDICTIONS_FILE}"


def _result_line(assessment: Assessment, targets: int) -> str:
    metrics = assessment.metrics
    figures = [f"{name} {metrics[f'r2_{name}']:.3f}" for name in FEATURE_SETS if name in assessment.resampled]
    doubt = "" if metrics["verdict"] == "better_than_chance" else " Patterns were not shown to beat the mean."
    return f"Mean R² over {targets:,} targets: {', '.join(figures)}.{doubt}"
