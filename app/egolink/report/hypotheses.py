"""The commonest deductions, each with a proof that is the same for many people and so points to none of them."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from egolink.datalog.proofs import Proof
from egolink.datalog.telling import Step, as_text, tell
from egolink.graph.dictionary import Dictionary, Rows
from egolink.graph.terms import Term
from egolink.graph.wording import Wording
from egolink.report.disclosure import MIN_COUNT

SHOWN = 8
_PROOFS_COMPARED = 40
_MAX_PROOF_LINES = 30


@dataclass(frozen=True)
class Hypothesis:
    sentence: str
    entities: int
    proof: Step | None
    """None if no short proof is common enough to show."""


@dataclass(frozen=True)
class Deductions:
    facts: int
    entities: int
    """How many gained a fact."""
    commonest: list[Hypothesis]

    @classmethod
    def of(
        cls,
        relation: str,
        rows: Rows,
        terms: Dictionary,
        *,
        people: Mapping[Term, Term],
        entity: str,
        wording: Wording,
        prove: Callable[[Rows], list[Proof]],
    ) -> Self:
        """`people` gives each entity's group, such as its patient, or else the entity itself."""
        unnamed = dict.fromkeys(people.values(), "its group") | dict.fromkeys(people, f"the {entity}")
        nameless = replace(wording, names={**wording.names, **unnamed})
        is_entity = np.isin(rows, terms.encode(people))
        owned = rows[is_entity.any(axis=1)]
        is_entity = is_entity[is_entity.any(axis=1)]
        owners = owned[np.arange(len(owned)), is_entity.argmax(axis=1)]
        commonest = []
        for alike in _alike(owned, is_entity, terms):
            ordered = terms.sort_rows(np.column_stack([owners[alike], owned[alike]]))
            one_each = list({people[terms[row[0]]]: row[1:] for row in ordered}.values())
            if len(one_each) >= MIN_COUNT:
                sample = np.array(one_each[:: -(-len(one_each) // _PROOFS_COMPARED)])
                sentence = nameless.sentence(relation, terms.decode(sample[0]))
                proof = _usual([tell(proof, nameless) for proof in prove(sample)])
                commonest.append(Hypothesis(sentence, len(np.unique(owners[alike])), proof))
            if len(commonest) == SHOWN:
                break
        return cls(len(rows), len(np.unique(owners)), commonest)


def _alike(rows: Rows, is_entity: NDArray[np.bool_], terms: Dictionary) -> list[Rows]:
    """The positions of rows that differ only in their entities, for each kind that is not rare. Commonest first."""
    kinds = np.where(is_entity, -1, terms.ranks(rows)[1])
    order = np.lexsort(kinds.T[::-1]).astype(np.int32)
    changes = np.flatnonzero(np.diff(kinds[order], axis=0).any(axis=1)) + 1
    return sorted((run for run in np.split(order, changes) if len(run) >= MIN_COUNT), key=len, reverse=True)


def _usual(proofs: list[Step]) -> Step | None:
    """A rare link of a chain would give away a rare combination, even under a common conclusion."""
    by_text = defaultdict(list)
    for proof in proofs:
        if (text := as_text(proof)).count("\n") < _MAX_PROOF_LINES:
            by_text[text].append(proof)
    usual = max(by_text.values(), key=len, default=[])
    return usual[0] if len(usual) >= MIN_COUNT else None
