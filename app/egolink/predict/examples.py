"""The entities to classify, with what the labels query says about each."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote

import numpy as np

from egolink.errors import InputError
from egolink.graph.dictionary import Dictionary, Ids
from egolink.graph.terms import Term, iri, local_name, text_of
from egolink.predict.settings import Target, value_key

logger = logging.getLogger(__name__)

MAX_CLASSES = 100
USUALLY_UNKNOWN = ("unknown", "not known", "missing", "n/a", "not available", "not recorded", "not evaluable", "?")
_NAMED_IN_A_MESSAGE = 5

Found = Mapping[Term, set[Term]]


@dataclass(frozen=True, eq=False)
class Examples:
    """Entities are in the text order of their terms. `labels`, `groups` and `covariates` line up with `subjects`."""

    classes: tuple[str, ...]
    class_terms: tuple[Term, ...]
    """The node that stands for each class in a target triple."""
    subjects: Ids
    """The entities whose class is known."""
    labels: Ids
    """Positions in `classes`."""
    groups: list[Term | None]
    covariates: dict[str, list[str | None]]
    unlabelled: Ids
    """The entities to predict: those with no value, and those whose value means unknown."""
    left_out: int
    """How many of `unlabelled` have a value that means unknown."""
    group_of: Mapping[Term, Term] = field(default_factory=dict)
    """For each entity that has a ?group, labelled or not."""

    @classmethod
    def from_labels(
        cls,
        variables: Sequence[str],
        rows: Sequence[Sequence[Term | None]],
        terms: Dictionary,
        target: Target,
        *,
        source: str = "The labels query",
    ) -> Self:
        """Read solutions with ?subject, ?value, perhaps ?group, and any covariates. `source` starts each error."""
        entities, found = _collect(variables, rows, source)
        values, groups = found.pop("value"), found.pop("group", {})
        class_of = _classes_of(set().union(*values.values()), target, source)
        classes = _classes(class_of, target, source)
        named = {entity: {name for value in own if (name := class_of[value])} for entity, own in values.items()}
        _refuse_conflicts(named, f"{source} gives conflicting labels", "Correct the data, or use `[target] merge`.")
        _refuse_conflicts(groups, f"{source} gives several values of ?group", f"Give each {target.entity} one.")
        known = [entity for entity in entities if named.get(entity)]
        group_of = {entity: min(own) for entity, own in groups.items()}
        return cls(
            classes=classes,
            class_terms=tuple(_class_term(name, class_of) for name in classes),
            subjects=terms.encode(known),
            labels=np.array([classes.index(min(named[entity])) for entity in known], np.int32),
            groups=[group_of.get(entity) for entity in known],
            covariates={
                variable: [", ".join(sorted(map(text_of, own.get(entity, ())))) or None for entity in known]
                for variable, own in sorted(found.items())
            },
            unlabelled=terms.encode(entity for entity in entities if not named.get(entity)),
            left_out=len(values) - len(known),
            group_of=group_of,
        )

    @property
    def everyone(self) -> Ids:
        return np.concatenate([self.subjects, self.unlabelled])

    @property
    def class_counts(self) -> dict[str, int]:
        return dict(zip(self.classes, np.bincount(self.labels, minlength=len(self.classes)).tolist(), strict=True))


def _collect(
    variables: Sequence[str], rows: Sequence[Sequence[Term | None]], source: str
) -> tuple[list[Term], dict[str, Found]]:
    """The subjects, and for each other variable the values that each subject has."""
    for needed in ("subject", "value"):
        if needed not in variables:
            raise InputError(f"{source} does not select ?{needed}. It needs ?subject and ?value, and may add ?group.")
    at = variables.index("subject")
    found: dict[str, dict[Term, set[Term]]] = {variable: defaultdict(set) for variable in variables}
    for row in rows:
        if (subject := row[at]) is None:
            raise InputError(f"{source} returned a row in which ?subject is unbound. Bind it outside any OPTIONAL.")
        for variable, term in zip(variables, row, strict=True):
            if term is not None:
                found[variable][subject].add(term)
    return sorted(found.pop("subject")), dict(found)


def _classes_of(values: set[Term], target: Target, source: str) -> dict[Term, str | None]:
    """Each value's class, spelt as `[target]` spells it; None if it means unknown."""
    declared = {value_key(name): name for name in (*target.merge.values(), *target.classes)}
    meanings: dict[str, str | None] = {**declared, **dict.fromkeys(map(value_key, ("", *target.unknown)))}
    meanings |= {value_key(value): declared[value_key(name)] for value, name in target.merge.items()}

    spellings: dict[str, set[str]] = defaultdict(set)
    for value in values:
        spellings[value_key(local_name(value))].add(local_name(value).strip())
    unknown = set() if target.classes else set(map(value_key, USUALLY_UNKNOWN))
    for key in sorted(spellings.keys() - meanings.keys()):
        names = sorted(spellings[key])
        if key in unknown:
            meanings[key] = None
            logger.warning(
                "%s: the value %r is taken to mean unknown. List it under `unknown` or `classes` in `[target]`.",
                source,
                names[-1],
            )
        else:
            meanings[key] = names[-1]
            if len(names) > 1:
                logger.warning("%s: %s are taken as one class, %s.", source, " and ".join(map(repr, names)), names[-1])
    return {value: meanings[value_key(local_name(value))] for value in values}


def _classes(class_of: Mapping[Term, str | None], target: Target, source: str) -> tuple[str, ...]:
    seen = {name for name in class_of.values() if name}
    if target.classes and (undeclared := seen - set(target.classes)):
        raise InputError(
            f"{source} returned values that are not among the classes ({', '.join(target.classes)}): "
            f"{_some(sorted(undeclared))}. List each under `classes`, `merge` or `unknown` in `[target]`."
        )
    classes = target.classes or tuple(sorted(seen))
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{source} returned {len(classes):,} different values, and the limit is {MAX_CLASSES} classes. "
            "Check that ?value is the outcome, or join values with `[target] merge`."
        )
    return classes


def _class_term(name: str, class_of: Mapping[Term, str | None]) -> Term:
    """The data's own node where just one value means this class, so that its other edges can help."""
    spellings = [value for value, own in class_of.items() if own == name]
    return spellings[0] if len(spellings) == 1 else iri(f"urn:egolink:class:{quote(name, safe='')}")


def _refuse_conflicts(found: Mapping[Term, set[str]], cause: str, way_out: str) -> None:
    conflicts = [f"{entity} has {' and '.join(sorted(own))}" for entity, own in sorted(found.items()) if len(own) > 1]
    if conflicts:
        raise InputError(f"{cause}: {_some(conflicts)}. {way_out}")


def _some(items: Sequence[str]) -> str:
    more = len(items) - _NAMED_IN_A_MESSAGE
    return "; ".join(items[:_NAMED_IN_A_MESSAGE]) + (f"; and {more:,} more" if more > 0 else "")
