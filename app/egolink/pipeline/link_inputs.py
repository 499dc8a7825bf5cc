"""What a link ranker learns from and is tested on, and the checks that keep the two apart."""

import logging
from dataclasses import replace
from typing import cast

import numpy as np

from egolink.errors import InputError
from egolink.evaluate.ranking_splits import Split
from egolink.graph.dictionary import Rows
from egolink.graph.rows import difference, distinct, union
from egolink.graph.terms import Term, Triple, local_name
from egolink.pipeline.facts import extract
from egolink.pipeline.job import Job
from egolink.pipeline.source import LOADED_GRAPH, source_of
from egolink.project.tasks.rank import Settings
from egolink.store.extract import read_solutions

logger = logging.getLogger(__name__)

_LINK_VARIABLES = ("subject", "relation", "value")
_HELD_OUT = "urn:egolink:held-out:"
_MARKS = f'SELECT ?link ?part ?value WHERE {{ ?link ?part ?value FILTER (STRSTARTS(STR(?part), "{_HELD_OUT}")) }}'
_KEEP_MARKS_OUT = f"Leave out the predicates that start with <{_HELD_OUT}>."


def marked_links(job: Job) -> list[Rows]:
    """The validation links and the test links that the labels queries give."""
    marked: dict[str, list[list[Term | None]]] = {"valid": [], "test": []}
    for query in job.project.queries("labels"):
        with job.stopwatch.stage("read graph"):
            variables, rows = read_solutions(job.source.store, query, job.source.graphs)
        for row in rows:
            found = dict(zip(variables, row, strict=True))
            link, split = [found.get(variable) for variable in _LINK_VARIABLES], found.get("split")
            if not (all(link) and split and local_name(split) in marked):
                raise InputError(
                    f"{query.path}: every row needs a ?subject, a ?relation, a ?value, and a ?split that is valid "
                    f"or test, but one is {' '.join(term or 'unbound' for term in row)}."
                )
            marked[local_name(split)].append(link)
    return [distinct(job.deduction.terms.encode_rows(links, 3)) for links in marked.values()]


def read_splits(job: Job) -> dict[str, Split]:
    """The basic graph and, if the rules add links, the graph with those."""
    links, (valid, test), terms = job.basic_triples, marked_links(job), job.deduction.terms
    if any(relation.startswith(f"<{_HELD_OUT}") for relation in terms.ranks(links[:, 1])[0]):
        names = " and ".join(query.name for query in job.project.queries("graph"))
        raise InputError(f"{names} puts the marks of held-out links into training. {_KEEP_MARKS_OUT}")
    share = job.project.settings_as(Settings).target.held_out
    split = Split.of(links, valid, test, terms, share=share, seed=job.options.seed)
    if count := split.repeated_in_training:
        logger.warning("Held-out links that are also in the training data, and were taken out of it: %d.", count)
    if count := split.repeated_in_validation:
        logger.warning("Test links that are also validation links, and were taken out of those: %d.", count)
    if not len(deduced := difference(job.enriched_triples, links)):
        return {"basic": split}
    if len(split.train) < len(links):
        raise InputError(
            "The rules have read links that are to be held out, so their deductions would give those away. "
            "Mark validation and test links, and keep them out of the training data."
        )
    _refuse_facts_from_marks(job)
    return {"basic": split, "deduced": replace(split, train=union(split.train, deduced))}


def _refuse_facts_from_marks(job: Job) -> None:
    """A query reads the marks, however it spells them, if its facts change when they are added to the links."""
    terms, queries = job.deduction.terms, job.project.queries("facts")
    marks = cast("list[Triple]", job.source.store.select(_MARKS, job.source.graphs).rows)
    trial = source_of(cast("list[Triple]", terms.decode_rows(job.basic_triples)))
    without = [extract(trial, [query], terms) for query in queries]
    trial.store.insert(LOADED_GRAPH, marks)
    for query, before in zip(queries, without, strict=True):
        after = extract(trial, [query], terms)
        if not all(np.array_equal(distinct(rows), distinct(after[name])) for name, rows in before.items()):
            raise InputError(
                f"{query.path}: reads the held-out links, so the rules' deductions would give those away. "
                f"{_KEEP_MARKS_OUT}"
            )
