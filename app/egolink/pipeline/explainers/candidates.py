"""Explain pairs of candidate and query, each with a subgraph."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice, product

import numpy as np

from egolink.evaluate.candidates.fidelity import tested_explanation
from egolink.graph.wording import Wording
from egolink.pipeline.explanation import Explanation, Index
from egolink.pipeline.saved_model import MODEL_FOLDER, read_training_run
from egolink.predict.candidates.model import Model
from egolink.project.model import Project
from egolink.project.options import Options
from egolink.project.tasks.candidates import Settings


def explain(project: Project, options: Options, about: Sequence[str], limit: int) -> Explanation:
    """From the saved model and the graph that it was trained on, so the source is not read."""
    run = read_training_run(project, options.out / MODEL_FOLDER)
    model, names = Model.load(options.out / MODEL_FOLDER)
    graph, wording, settings = model.graph, Wording(names=names), project.settings_as(Settings).explanation
    ends = np.concatenate([graph.candidates, graph.queries])
    index = Index([graph.entities[end] for end in ends], wording)
    missing = f"The model has no {wording.name(graph.target.start)} or {wording.name(graph.target.end)} called"
    named = ends[[at for name in about for at in index.require(name, missing)]]
    pairs = _pairs(
        model, *(np.flatnonzero(np.isin(side, named)).tolist() for side in (graph.candidates, graph.queries))
    )
    told = [tested_explanation(model, *pair, wording, settings) for pair in islice(pairs, limit)]
    return Explanation(
        [each.as_text() for each in told],
        [json.dumps(each.as_data(), ensure_ascii=False) for each in told],
        f"Pairs explained: {len(told):,}. A subgraph shows what the model relied on, and proves nothing.",
        run["synthetic"],
    )


def _pairs(model: Model, candidates: list[int], queries: list[int]) -> Iterator[tuple[int, int]]:
    """Each named candidate with each named query. Where a side is not named, the new pairs that rank best."""
    if candidates and queries:
        return product(candidates, queries)
    graph, scores = model.graph, model.scores()
    pairs = np.argwhere(~graph.known)
    for side, named in enumerate((candidates, queries)):
        pairs = pairs[np.isin(pairs[:, side], named)] if named else pairs
    ranks = np.where(graph.known, np.inf, -scores).argsort(axis=0, kind="stable").argsort(axis=0)
    return map(tuple, pairs[np.lexsort((-scores[*pairs.T], ranks[*pairs.T]))])
