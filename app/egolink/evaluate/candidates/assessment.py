"""Five 80/20 splits of the links, which between them test each link once, for the model and its baselines alike."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from egolink import progress
from egolink.errors import InputError
from egolink.evaluate.candidates.fidelity import falls
from egolink.evaluate.candidates.measures import SAMPLED_RIVALS, Contest
from egolink.evaluate.folds import assign_folds, resample
from egolink.evaluate.significance import RESAMPLES, interval
from egolink.graph.dictionary import Rows
from egolink.graph.terms import local_name
from egolink.predict.candidates.graph import Scores, TypedGraph
from egolink.predict.candidates.model import Model, fit_network, fit_paths, seeded
from egolink.predict.candidates.path_scorer import PathScorer
from egolink.predict.candidates.paths import SHORT, Metapath, find_metapaths
from egolink.predict.candidates.saliency import explain
from egolink.predict.candidates.settings import ExplanationSettings, NetworkSettings
from egolink.predict.predictions import Floats

SPLITS = 5
FEWEST_LINKS = 20
DEGREE, PATH_COUNTS, PATH_SCORER = "Degree", "Path counts", "Path scorer"
BASELINES = {DEGREE: "degree_baseline", PATH_COUNTS: "path_baseline"}
_EXPLAINED_PER_SPLIT = 10
_FALLS = ("fidelity", "fidelity_random", "fidelity_salient_edges", "fidelity_salient_edges_random")


@dataclass(frozen=True, eq=False)
class Assessment:
    model: Model
    """Fitted on all the links."""
    method: str
    by_split: dict[str, list[dict[str, float]]]
    """Each method's measures on each split."""
    metrics: dict[str, float | str]

    @property
    def means(self) -> dict[str, dict[str, float]]:
        return {method: _mean(splits) for method, splits in self.by_split.items()}


def splits(graph: TypedGraph, seed: int) -> Iterator[tuple[TypedGraph, Rows]]:
    """Each split's test links, with the graph that hides them. Nothing that is fitted sees another."""
    folds = assign_folds(np.arange(len(graph.links), dtype=np.int32), SPLITS, seed)
    for fold in range(SPLITS):
        yield graph.hiding(test := graph.links[folds == fold]), test


def assess(
    graph: TypedGraph, networks: Sequence[NetworkSettings], explanation: ExplanationSettings, seed: int
) -> Assessment:
    """The first of `networks` is the model's. The others are only measured."""
    _check(graph)
    own = networks[0]
    metapaths = find_metapaths(graph, max(own.longest_path, SHORT))
    used = [metapath for metapath in metapaths if len(metapath) <= own.longest_path]
    method = _with_paths(own) if used else own.model
    by_split = defaultdict(list)
    sampled_ranks: dict[str, list[float]] = defaultdict(list)
    queries, fell = [], []
    with progress.task("Training and testing", SPLITS + 1) as advance:
        for number, (training, test) in enumerate(splits(graph, seed)):
            random = np.random.default_rng([seed, number])
            whole = Contest.against_all(test, graph.known)
            sampled = whole.sampled(random)
            model, scores = _fit_and_score(training, networks, used, seed)
            for name, scored in (scores | _baselines(training, metapaths, seed)).items():
                against_all = {f"{key}_all": value for key, value in whole.measure(scored).items()}
                by_split[name].append(sampled.measure(scored) | against_all)
                sampled_ranks[name] += sampled.ranks(scored).tolist()
            queries += test[:, 1].tolist()
            fell += [
                _falls(model, link, explanation, random) for link in random.permutation(test)[:_EXPLAINED_PER_SPLIT]
            ]
            advance(1)
        model = Model(graph, fit_network(graph, own, seed), fit_paths(graph, used, seed) if used else None)
    reciprocal = {name: 1 / np.array(ranks) for name, ranks in sampled_ranks.items()}
    metrics: dict[str, float | str] = {"model": method, **_mean(by_split[method])}
    for name, suffix in BASELINES.items():
        metrics |= {f"{key}_{suffix}": value for key, value in _mean(by_split[name]).items()}
        low, high = _interval(reciprocal[method] - reciprocal[name], queries, seed)
        metrics |= {f"mrr_gain_low_{suffix}": low, f"mrr_gain_high_{suffix}": high}
    metrics |= dict(zip(_FALLS, np.mean(fell, axis=0).tolist(), strict=True))
    metrics |= {
        "fidelity_links": len(fell),
        "fidelity_share_above_random": float(np.mean([own > by_chance for own, by_chance, *_ in fell])),
        "links": len(graph.links),
        "candidates": len(graph.candidates),
        "queries": len(graph.queries),
        "entities": len(graph.entities),
        "edges": len(graph.edges),
        "metapaths": len(used),
        "fewest_sampled_rivals": min(SAMPLED_RIVALS, int((~graph.known).sum(axis=0).min())),
        "best_epoch": model.network.best_epoch,
    }
    return Assessment(model, method, dict(by_split), metrics)


def _check(graph: TypedGraph) -> None:
    relation = local_name(graph.target.relation)
    if len(graph.links) < FEWEST_LINKS:
        raise InputError(f"The graph has {len(graph.links)} {relation} edges, too few to test on. Give {FEWEST_LINKS}.")
    if graph.known.all():
        raise InputError(f"Every pair already has a {relation} edge, so none is left to rank. Give more candidates.")


def _with_paths(network: NetworkSettings) -> str:
    return f"{network.model} with paths"


def _fit_and_score(
    training: TypedGraph, networks: Sequence[NetworkSettings], metapaths: list[Metapath], seed: int
) -> tuple[Model, dict[str, Scores]]:
    queries = np.arange(len(training.queries), dtype=np.int32)
    paths = fit_paths(training, metapaths, seed) if metapaths else None
    fitted = [fit_network(training, settings, seed) for settings in networks]
    scores: dict[str, Scores] = {network.settings.model: network.scores(training, queries) for network in fitted}
    combined = {}
    if paths:
        by_paths = paths.scores(training, queries)
        combined = {_with_paths(each): by_paths + each.weight * scores[each.model] for each in networks}
        combined[PATH_SCORER] = by_paths
    return Model(training, fitted[0], paths), {**combined, **scores}


def _baselines(training: TypedGraph, metapaths: list[Metapath], seed: int) -> dict[str, Scores]:
    """The candidate's number of links, and a linear model of the short paths' counts."""
    short = [metapath for metapath in metapaths if len(metapath) <= SHORT]
    by_counts = np.zeros(training.known.shape, np.float32)
    if short:
        with seeded(seed) as random:
            linear = PathScorer([], short, linear=True).fit(training, random)
        by_counts = linear.scores(training, np.arange(len(training.queries), dtype=np.int32))
    degrees = training.degrees(training.target).astype(np.float32)
    return {PATH_COUNTS: by_counts, DEGREE: np.broadcast_to(degrees[:, None], by_counts.shape)}


def _falls(model: Model, link: Rows, settings: ExplanationSettings, random: np.random.Generator) -> list[float]:
    subgraph = explain(model, link[0], link[1], settings)
    return [
        fall for edges in (subgraph.edges, subgraph.salient_edges) for fall in falls(model, subgraph, edges, 1, random)
    ]


def _mean(splits: list[dict[str, float]]) -> dict[str, float]:
    return {key: float(np.mean([split[key] for split in splits])) for key in splits[0]}


def _interval(gains: Floats, queries: list[int], seed: int) -> tuple[float, float]:
    """A query's links are not independent, so whole queries are resampled."""
    groups = np.unique(queries, return_inverse=True)[1].astype(np.int32)
    weights = np.concatenate(list(resample(groups, RESAMPLES, np.random.default_rng(seed))))
    return interval(weights @ gains / weights.sum(axis=1))
