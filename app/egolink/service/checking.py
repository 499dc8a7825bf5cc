"""Checking a selection of members with the project's own rules and model."""

from collections.abc import Sequence

from egolink.datalog.proofs import Prover
from egolink.errors import InputError
from egolink.graph.terms import Term
from egolink.pipeline.facts import require_single_values
from egolink.service.edges import Edges, hypotheses, marks_of
from egolink.service.forecast import forecast
from egolink.service.layout import Layout
from egolink.service.messages import Answer, Member, Question, Unrecognised, Variant
from egolink.service.snapshot import Snapshot
from egolink.service.variants import Variants


class UnrecognisedNames(InputError):
    def __init__(self, unrecognised: list[Unrecognised]) -> None:
        names = ", ".join(f'"{each.name}" is {each.problem}' for each in unrecognised)
        super().__init__(f"Nothing was checked: {names}. Choose a match, or leave it out and check it another way.")
        self.unrecognised = unrecognised


def check(snapshot: Snapshot, question: Question) -> Answer:
    layout = snapshot.layout
    stored = _find_stored(snapshot, question.entity) if question.entity else None
    asked = _resolve(snapshot, question.members) if stored is None else _stored_members(snapshot, stored)

    variants = Variants.of(snapshot, list(asked), stored)
    require_single_values(layout.project, variants.facts, variants.terms)
    prover = Prover(layout.program, variants.facts, variants.terms)
    facts = prover.evaluation.facts(layout.outputs)
    documented, deduced = (Edges(snapshot, variants, each, facts) for each in (layout.documented, layout.deduced))
    marks = marks_of(snapshot, variants, facts)
    prediction, probabilities = forecast(snapshot, variants, facts, None if stored is None else snapshot.terms[stored])

    members = [_member(snapshot, term, names) for term, names in asked.items()]
    incomplete = _incomplete_pairs(snapshot, list(asked))
    return Answer(
        summary=_summary(layout, members, len(documented.facts), len(deduced.facts), len(incomplete)),
        cautions=_cautions(snapshot, members, incomplete, has_prediction=prediction.probabilities is not None),
        members=members,
        documented=list(map(documented.edge, documented.facts)),
        deduced=hypotheses(snapshot, deduced, documented, marks, prover, question.first_proof),
        prediction=prediction,
        left_out=[
            Variant(
                without=snapshot.directory.named(term),
                documented=documented.change(number),
                deduced=deduced.change(number),
                probabilities=probabilities[number],
            )
            for number, term in zip(range(1, len(variants.entities)), asked, strict=False)
        ],
        basis=snapshot.basis,
    )


def require_few_enough(layout: Layout, count: int) -> None:
    if count > (limit := layout.settings.max_members):
        raise InputError(
            f"The {layout.settings.selection} has {count:,} {layout.member_noun}s, and the limit is {limit}. "
            "service.max_members in egolink.toml sets it."
        )


def _find_stored(snapshot: Snapshot, entity: str) -> int:
    if (stored := snapshot.cohort.find(entity)) is None:
        raise InputError(f"The cohort has no {snapshot.layout.entity_noun} with that IRI. /api/entities lists them.")
    return stored


def _stored_members(snapshot: Snapshot, stored: int) -> dict[Term, list[str]]:
    members = snapshot.terms.decode(snapshot.cohort.members_of(stored))
    require_few_enough(snapshot.layout, len(members))
    return {member: [] for member in sorted(members, key=lambda term: (snapshot.wording.name(term).casefold(), term))}


def _resolve(snapshot: Snapshot, names: Sequence[str]) -> dict[Term, list[str]]:
    """Each member with the names that it was asked by. An answer without one of them would pass for a whole one."""
    asked: dict[Term, list[str]] = {}
    unrecognised = []
    for name in names:
        if isinstance(found := snapshot.directory.resolve(name), Unrecognised):
            unrecognised.append(found)
        else:
            asked.setdefault(found, []).append(name)
    if unrecognised:
        raise UnrecognisedNames(unrecognised)
    return asked


def _member(snapshot: Snapshot, term: Term, names: list[str]) -> Member:
    model = snapshot.run.model
    return Member(
        **dict(snapshot.directory.named(term)),
        asked_as=names,
        in_catalogue=snapshot.terms.find(term) in snapshot.catalogue.members,
        seen_by_model=model.known.neighbours.find(term) is not None if model else None,
    )


def _incomplete_pairs(snapshot: Snapshot, members: list[Term]) -> list[str]:
    pairs = map(snapshot.terms.decode, snapshot.catalogue.incomplete_among(snapshot.terms.encode(members)))
    return sorted(" on ".join(map(snapshot.wording.name, pair)) for pair in pairs)


def _summary(layout: Layout, members: list[Member], documented: int, deduced: int, incomplete: int) -> str:
    edge, noun = layout.settings.edge, layout.member_noun
    if len(members) == 1:
        return f"Add a second {noun} to look for {edge}s."
    among = f"among these {len(members)} {noun}s"
    if not (documented or deduced or incomplete):
        return f"This catalogue lists no {edge} {among}. That does not rule one out."
    found = f"{documented:,} documented {edge}{'s' * (documented != 1)}"
    if incomplete:
        found = f"{incomplete:,} incompletely recorded {edge}{'s' * (incomplete != 1)}, {found}"
    return f"{found} and {deduced:,} deduced {'hypothesis' if deduced == 1 else 'hypotheses'} {among}."


def _cautions(snapshot: Snapshot, members: list[Member], incomplete: list[str], *, has_prediction: bool) -> list[str]:
    settings, cautions = snapshot.layout.settings, []
    if incomplete:
        cautions.append(
            f"The catalogue also has an incomplete record of these {settings.edge}s, which the lists, the rules and "
            f"the model leave out. Look them up elsewhere: {'; '.join(incomplete)}."
        )
    if absent := ", ".join(member.name for member in members if not member.in_catalogue):
        cautions.append(f"Not checked for {settings.edge}s, for lack of any entry in this catalogue: {absent}.")
    if has_prediction and (unseen := ", ".join(member.name for member in members if not member.seen_by_model)):
        cautions.append(f"The model never saw {unseen}, so trust its prediction less.")
    if repeated := ", ".join(member.name for member in members if len(member.asked_as) > 1):
        cautions.append(f"Given more than once, and counted once: {repeated}.")
    if snapshot.basis.outdated:
        cautions.append("A newer run could not be loaded, so this comes from an earlier one. The log says why.")
    return [*cautions, settings.caution]
