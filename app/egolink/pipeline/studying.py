"""Setting up a study from a job's options, and writing its tables."""

from dataclasses import replace
from pathlib import Path

from egolink.datalog.parser import load_program
from egolink.embed.settings import PAPER_MODELS, SAMPLERS, Training
from egolink.errors import InputError
from egolink.evaluate.study import DEDUCED, Study, conduct
from egolink.evaluate.study_graphs import GraphStatistics
from egolink.evaluate.study_metrics import METRICS
from egolink.files import write_csv
from egolink.graph.dictionary import Dictionary
from egolink.pipeline.job import Job
from egolink.pipeline.learning import basic_and_enriched, knowledge, target_of
from egolink.predict.examples import Examples
from egolink.predict.knowledge import Knowledge

STUDY_FILE = "study.csv"
SUMMARY_FILE = "study_summary.csv"
GRAPHS_FILE = "study_graphs.csv"


def study_trainings(job: Job) -> list[Training]:
    """The paper's models and samplers, or those that the options name."""
    models, samplers = job.options.model or PAPER_MODELS, job.options.sampler or SAMPLERS
    return list(dict.fromkeys(job.training(model, sampler) for model in models for sampler in samplers))


def verdict_training(job: Job) -> Training:
    """The project's own settings, so that the verdict is that of `train`. --epochs can only shorten them."""
    own = job.project.settings.embedding
    return job.training() if job.options.epochs and job.options.epochs < own.epochs else own


def enriched_graphs(job: Job) -> dict[str, Knowledge]:
    """The graph of the project's rules if they add triples, and that of --compare-rules under its file's name."""
    basic, enriched = basic_and_enriched(job)
    graphs = {DEDUCED: enriched} if enriched.adds_triples_to(basic) else {}
    if job.options.compare_rules:
        path = _rule_file(job, job.options.compare_rules)
        project = replace(job.project, program=load_program(path))
        project.check()
        graphs[f"{path.stem}.dl"] = _in_dictionary(replace(job, project=project), job.deduction.terms)
    return graphs


def _rule_file(job: Job, path: Path) -> Path:
    project = job.project
    if not project.output:
        raise InputError(f"--compare-rules needs a project with [rules], and {project.settings_file} has none.")
    if path.exists():
        return path
    if path.parent in (Path(), project.folder) and path.name in project.files:
        return project.files[path.name]
    own = ", ".join(name for name in project.files if name.endswith(".dl"))
    raise InputError(f"--compare-rules {path}: there is no such file. Give a path, or one of the project's: {own}.")


def _in_dictionary(job: Job, terms: Dictionary) -> Knowledge:
    triples, deduction = job.enriched_triples, job.deduction
    renumbered = terms.encode(deduction.terms)
    facts = {relation: renumbered[rows] for relation, rows in deduction.facts.items()}
    return knowledge(job.project, terms, facts, renumbered[triples])


def run_study(job: Job, examples: Examples, graphs: dict[str, Knowledge], trainings: list[Training]) -> Study:
    with job.stopwatch.stage("study"):
        return conduct(
            basic_and_enriched(job)[0],
            graphs,
            examples,
            target=target_of(job.project),
            predictor=job.project.settings.predictor,
            trainings=trainings,
            seed=job.options.seed,
            checkpoints=job.checkpoints,
            cluster=job.options.cluster,
        )


def write_tables(study: Study | None, folder: Path) -> None:
    """With no study they have only their headers, and so still replace those of an earlier one."""
    cells, chance, statistics = (study.cells, study.chance, study.statistics) if study else ([], {}, {})
    write_csv(
        folder / STUDY_FILE,
        ["graph", "model", "sampler", "fold", *METRICS],
        (
            [cell.graph, cell.model, cell.sampler, fold, *metrics]
            for cell in cells
            for fold, metrics in enumerate(cell.by_fold.round(6).tolist())
        ),
    )
    write_csv(
        folder / SUMMARY_FILE,
        ["graph", "model", "sampler", "metric", "mean", "low", "high", "chance"],
        (
            [cell.graph, cell.model, cell.sampler, metric, *(round(value, 6) for value in (*estimate, chance[metric]))]
            for cell in cells
            for metric, estimate in cell.estimates.items()
        ),
    )
    write_csv(
        folder / GRAPHS_FILE,
        ["graph", *GraphStatistics._fields],
        ([name, *(round(value, 6) for value in row)] for name, row in statistics.items()),
    )
