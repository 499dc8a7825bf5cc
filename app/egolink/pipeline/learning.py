"""What a classifier learns from: the labels, and the graph with and without deductions."""

from egolink.errors import InputError
from egolink.graph.dictionary import Dictionary, Facts, Rows
from egolink.pipeline.job import Job
from egolink.predict.examples import Examples
from egolink.predict.knowledge import Knowledge
from egolink.predict.settings import Target
from egolink.project.model import Project
from egolink.project.tasks import classify
from egolink.store.base import Solutions
from egolink.store.extract import read_solutions


def target_of(project: Project) -> Target:
    return project.settings_as(classify.Settings).target


def read_labels(job: Job) -> tuple[Solutions, str]:
    """The rows of the labels query, and its path for messages."""
    query, *others = job.project.required_queries("labels")
    if others:
        raise InputError(f"{others[0].path}: {query.name} is already the labels query. Join them with UNION.")
    with job.stopwatch.stage("read graph"):
        return read_solutions(job.source.store, query, job.source.graphs), str(query.path)


def read_examples(job: Job) -> Examples:
    (variables, rows), source = read_labels(job)
    return Examples.from_labels(variables, rows, job.deduction.terms, target_of(job.project), source=source)


def knowledge(project: Project, terms: Dictionary, facts: Facts, triples: Rows, *, deduced: bool = True) -> Knowledge:
    """The relations that the project lets its predictor read."""
    listed = project.settings.predictor
    return Knowledge(
        terms,
        triples,
        documented={relation: facts[relation] for relation in listed.documented},
        deduced={relation: facts[relation] for relation in listed.deduced if deduced},
    )


def basic_and_enriched(job: Job) -> tuple[Knowledge, Knowledge]:
    terms, facts = job.deduction.terms, job.deduction.facts
    return (
        knowledge(job.project, terms, facts, job.basic_triples, deduced=False),
        knowledge(job.project, terms, facts, job.enriched_triples),
    )
