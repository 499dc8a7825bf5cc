"""Seeded inputs for the rule benchmark, each with its rules in egolink's syntax and in clingo's."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Tables = dict[str, NDArray[np.int32]]

PAPER_RULES = Path(__file__).parents[1] / "queries" / "treatments" / "paper.dl"
_DRUGS, _DDIS, _EFFECTS = 500, 39_000, 4

# The peers are spared the rules for dates, and `catalogued` saves them from a poor join order.
_CATALOGUE = "catalogued(A, E, I, B) :- precipitant(D, A), object(D, B), effect(D, E), impact(D, I)."
_PAPER_FOR_PEERS = """
ddi(T, A, E, I, B) :- part_of(A, T), part_of(B, T), catalogued(A, E, I, B).
inferred(T, A, E, I, B) :- ddi(T, A, E, I, B).
inferred(T, A, E, I, C) :- inferred(T, A, F, J, B), rule1(F, J), ddi(T, B, E, I, C), rule1(E, I), A != C.
inferred(T, A, E, I, C) :- inferred(T, A, F, J, B), rule2(F, J), ddi(T, B, E, I, C), rule2(E, I), A != C.
deduced(T, A, E, I, B) :- inferred(T, A, E, I, B), not ddi(T, A, E, I, B).
"""
_CLOSURE = """
path(X, Y) :- edge(X, Y).
path(X, Z) :- path(X, Y), edge(Y, Z).
"""
_SAME_GENERATION = """
same(X, Y) :- parent(P, X), parent(P, Y), X != Y.
same(X, Y) :- parent(P, X), same(P, Q), parent(Q, Y).
"""


@dataclass(frozen=True)
class Workload:
    generate: Callable[[int], Tables]
    output: str
    arity: int
    rules: str
    """Valid for egolink and for clingo."""
    rule_file: Path | None = None
    """What egolink runs instead of `rules`."""


def treatments(count: int) -> Tables:
    """Treatments of 4 to 12 drugs, over a catalogue in which a sixth of the ordered pairs interact."""
    random = np.random.default_rng(0)
    up, down, first_drug = _EFFECTS, _EFFECTS + 1, _EFFECTS + 2
    ddis = first_drug + _DRUGS + np.arange(_DDIS)
    precipitants, offsets = np.divmod(random.choice(_DRUGS * (_DRUGS - 1), _DDIS, replace=False), _DRUGS - 1)
    members = np.repeat(np.arange(count), random.integers(4, 13, count))
    return _tables(
        part_of=(first_drug + random.integers(_DRUGS, size=len(members)), ddis[-1] + 1 + members),
        precipitant=(ddis, first_drug + precipitants),
        object=(ddis, first_drug + (precipitants + 1 + offsets) % _DRUGS),
        effect=(ddis, random.integers(_EFFECTS, size=_DDIS)),
        impact=(ddis, random.choice([up, down], _DDIS, p=[0.85, 0.15])),
        rule1=(np.arange(_EFFECTS), np.full(_EFFECTS, up)),
        rule2=(np.arange(_EFFECTS), np.full(_EFFECTS, down)),
    )


def treatments_with_joined_catalogue(count: int) -> Tables:
    """pyDatalog works from the top down, and would join the catalogue again for each pair of drugs."""
    facts = treatments(count)
    columns = [facts.pop(relation)[:, 1] for relation in ("precipitant", "effect", "impact", "object")]
    return facts | {"catalogued": np.column_stack(columns)}


def random_graph(nodes: int) -> Tables:
    sources, targets = np.random.default_rng(0).integers(nodes, size=(2, 3 * nodes))
    return _tables(edge=(sources, targets))


def random_tree(nodes: int) -> Tables:
    children = np.arange(1, nodes)
    return _tables(parent=(np.random.default_rng(0).integers(children), children))


def chain(steps: int) -> Tables:
    return _tables(edge=(np.arange(steps), np.arange(steps) + 1))


def _tables(**columns: tuple[NDArray[np.int64], NDArray[np.int64]]) -> Tables:
    return {name: np.unique(np.column_stack(pair), axis=0).astype(np.int32) for name, pair in columns.items()}


WORKLOADS = {
    "treatments": Workload(treatments, "deduced", 5, _CATALOGUE + _PAPER_FOR_PEERS, PAPER_RULES),
    "treatments, catalogue joined": Workload(treatments_with_joined_catalogue, "deduced", 5, _PAPER_FOR_PEERS),
    "transitive closure": Workload(random_graph, "path", 2, _CLOSURE),
    "same generation": Workload(random_tree, "same", 2, _SAME_GENERATION),
    "chain": Workload(chain, "path", 2, _CLOSURE),
}
