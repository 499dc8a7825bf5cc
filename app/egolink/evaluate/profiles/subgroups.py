"""Subgroups of similar entities, the links that mark each, and the sets in which those gather.

The subgroups were made from the same links, so the q-values rank findings and do not prove them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.stats import false_discovery_control, hypergeom
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from egolink.errors import InputError
from egolink.evaluate.significance import ALPHA
from egolink.graph.dictionary import Ids
from egolink.graph.terms import Term
from egolink.predict.predictions import Floats
from egolink.predict.profiles.tails import DIRECTIONS, Links

_COUNTS_TRIED = range(2, 7)
_COMPONENTS = 10
_SILHOUETTE_SAMPLE = 2000


class Marker(NamedTuple):
    subgroup: int
    feature: Term
    direction: Term
    inside: int
    outside: int
    """How many entities have the link, in the subgroup and in the rest."""
    q_value: float


class Enrichment(NamedTuple):
    subgroup: int
    set: Term
    markers: int
    size: int
    """Counting only features that could be linked."""
    q_value: float


@dataclass(frozen=True, eq=False)
class Subgroups:
    members: Ids
    """Each entity's subgroup. They are numbered from 1, largest first."""
    silhouette: float | None
    markers: list[Marker]
    enriched: list[Enrichment]


def find_subgroups(
    vectors: Floats, links: Links, features: list[Term], sets: Mapping[Term, set[Term]], count: int | None, seed: int
) -> Subgroups:
    members, silhouette = _cluster(vectors, count, seed)
    markers = [marker for each in np.unique(members).tolist() for marker in _markers(each, members, links, features)]
    linkable = {features[at] for at in np.flatnonzero(links.any(axis=(0, 1)))}
    within = {name: own & linkable for name, own in sorted(sets.items()) if own & linkable}
    enriched = []
    for subgroup in np.unique(members).tolist() if within else ():
        marked = {marker.feature for marker in markers if marker.subgroup == subgroup}
        hits, sizes = np.array([(len(own & marked), len(own)) for own in within.values()]).T
        q_values = false_discovery_control(hypergeom.sf(hits - 1, len(linkable), sizes, len(marked)))
        names = list(within)
        enriched += [
            Enrichment(subgroup, names[at], int(hits[at]), int(sizes[at]), float(q_values[at]))
            for at in _significant(q_values)
        ]
    return Subgroups(members, silhouette, markers, enriched)


def _cluster(vectors: Floats, count: int | None, seed: int) -> tuple[Ids, float | None]:
    """k-means on the first principal components, which leaves most of the noise behind."""
    different = len(np.unique(vectors, axis=0))
    if count and count >= different:
        raise InputError(f"profiles.subgroups is {count}, and only {different} vectors differ. Ask for fewer.")
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    # By the square root, so that a few entities with very many links do not take a subgroup each.
    vectors = vectors / np.sqrt(np.maximum(lengths, 1e-12))
    left, sizes, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    points = (left * sizes)[:, :_COMPONENTS]
    counts = [count] if count else [each for each in _COUNTS_TRIED if each < different]
    if not counts:
        return np.ones(len(points), np.int32), None
    tried = [KMeans(each, n_init=10, random_state=seed).fit_predict(points) for each in counts]
    merits = [silhouette_score(points, each, sample_size=_SILHOUETTE_SAMPLE, random_state=seed) for each in tried]
    best = tried[int(np.argmax(merits))]
    numbers = np.argsort(np.argsort(-np.bincount(best), kind="stable")) + 1
    return numbers[best].astype(np.int32), float(max(merits))


def _markers(subgroup: int, members: Ids, links: Links, features: list[Term]) -> list[Marker]:
    own = members == subgroup
    inside, total = links[own].sum(axis=0).ravel(), links.sum(axis=0).ravel()
    pairs, places = np.unique(np.stack([inside, total]), axis=1, return_inverse=True)
    q_values = false_discovery_control(hypergeom.sf(pairs[0] - 1, len(members), pairs[1], own.sum())[places])
    return [
        Marker(
            subgroup,
            features[at % len(features)],
            DIRECTIONS[at // len(features)],
            int(inside[at]),
            int(total[at] - inside[at]),
            float(q_values[at]),
        )
        for at in _significant(q_values)
    ]


def _significant(q_values: Floats) -> list[int]:
    return np.argsort(q_values, kind="stable")[: np.count_nonzero(q_values <= ALPHA)].tolist()
