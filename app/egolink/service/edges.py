"""The documented and the deduced edges of a selection, and how they differ in its variants."""

from collections import defaultdict

from egolink.datalog import proofs
from egolink.datalog.telling import as_json, tell
from egolink.graph.dictionary import Facts
from egolink.graph.terms import Term, text_of
from egolink.service.layout import Relation
from egolink.service.messages import PROOFS_PER_ANSWER, Change, Edge, Hypothesis, Mark, Proof
from egolink.service.snapshot import Snapshot
from egolink.service.variants import Variants

Fact = tuple[Term, ...]


class Edges:
    """One relation's facts."""

    def __init__(self, snapshot: Snapshot, variants: Variants, relation: Relation, facts: Facts) -> None:
        self._wording, self._variants, self._relation = snapshot.wording, variants, relation
        self._ends = [relation.columns.index(end) for end in snapshot.layout.settings.ends]
        self._all = facts[relation.name]
        rows = self._all[self._all[:, relation.entity] == variants.entities[0]]
        self.facts = sorted(variants.terms.decode_rows(rows), key=self._reading_order)
        """Those of the whole selection."""

    def edge(self, fact: Fact) -> Edge:
        source, target = (text_of(fact[end]) for end in self._ends)
        columns = dict(zip(self._relation.columns, map(text_of, fact), strict=True))
        del columns[self._relation.columns[self._relation.entity]]
        sentence = self._wording.sentence(self._relation.name, fact)
        return Edge(source=source, target=target, sentence=sentence, columns=columns)

    def change(self, variant: int) -> Change:
        """A rule with `not` can give an edge once a member is gone, so there may be gains as well."""
        entities, column = self._variants.entities, self._relation.entity
        rows = self._all[self._all[:, column] == entities[variant]]
        rows[:, column] = entities[0]
        kept = set(self._variants.terms.decode_rows(rows))
        gained = sorted(kept.difference(self.facts), key=self._reading_order)
        lost = [at for at, fact in enumerate(self.facts) if fact not in kept]
        return Change(lost=lost, gained=list(map(self.edge, gained)))

    def _reading_order(self, fact: Fact) -> tuple[list[str], Fact]:
        return [self._wording.name(fact[end]).casefold() for end in self._ends], fact


def hypotheses(
    snapshot: Snapshot,
    deduced: Edges,
    documented: Edges,
    marks: dict[Fact, list[Mark]],
    prover: proofs.Prover,
    first_proof: int,
) -> list[Hypothesis]:
    layout = snapshot.layout
    positions = {(layout.documented.name, fact): at for at, fact in enumerate(documented.facts)}
    listed = []
    for at, fact in enumerate(deduced.facts):
        proof = prover.prove(layout.deduced.name, fact) if 0 <= at - first_proof < PROOFS_PER_ANSWER else None
        used = {(step.relation, step.arguments) for step in _steps(proof)} if proof else set()
        listed.append(
            Hypothesis(
                **dict(deduced.edge(fact)),
                marks=marks.get(fact, []),
                proof=Proof(**as_json(tell(proof, snapshot.wording))) if proof else None,
                rests_on=sorted(positions[step] for step in used if step in positions),
            )
        )
    return listed


def _steps(root: proofs.Proof) -> set[proofs.Proof]:
    seen, waiting = {root}, [root]
    while waiting:
        unseen = set(waiting.pop().premises) - seen
        seen |= unseen
        waiting += unseen
    return seen


def marks_of(snapshot: Snapshot, variants: Variants, facts: Facts) -> dict[Fact, list[Mark]]:
    """For each deduced fact of the whole selection, the further columns that `service.marks` gives it."""
    layout, settings = snapshot.layout, snapshot.layout.settings
    if layout.marks is None:
        return {}
    rows = facts[layout.marks.name]
    marks: defaultdict[Fact, list[Mark]] = defaultdict(list)
    for row in sorted(variants.terms.decode_rows(rows[rows[:, layout.marks.entity] == variants.entities[0]])):
        cells = dict(zip(layout.marks.columns, row, strict=True))
        fact = tuple(cells.pop(column) for column in layout.deduced.columns)
        for column, term in cells.items():
            value = snapshot.wording.name(term)
            meaning, doubt = settings.meanings.get(value), value in settings.doubts
            marks[fact].append(Mark(column=column, value=value, meaning=meaning, doubt=doubt))
    return marks
