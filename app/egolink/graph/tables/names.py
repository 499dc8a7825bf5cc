"""Names to entities: by label or synonym, whatever the case and spacing, and never by a guess."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import quote

from egolink.graph.terms import RDFS_LABEL, Term, Triple, is_iri, literal, local_name, text_of

_ALT_LABEL = "<http://www.w3.org/2004/02/skos/core#altLabel>"
# A space between digits does matter: "1 12" is not "11 2".
_SPACING = re.compile(r"(?<!\d)\s|\s(?!\d)")
_CLOSE = 0.8


def name_key(name: str) -> str:
    return _SPACING.sub("", " ".join(unicodedata.normalize("NFKC", name).casefold().split()))


def mint(namespace: str, name: str) -> Term:
    return f"<{namespace}{quote(name, safe='')}>"


class Names:
    """The labelled entities so far. One with no matching label may still match by the last segment of its IRI."""

    def __init__(self, known: Mapping[Term, Sequence[str]]) -> None:
        self._by_label: defaultdict[str, dict[Term, str]] = defaultdict(dict)
        self._by_segment: defaultdict[str, dict[Term, str]] = defaultdict(dict)
        self._unlabelled: dict[Term, str] = {}
        self._minted: dict[tuple[str, str], Term] = {}
        for entity, labels in known.items():
            self.add_entity(entity)
            for label in labels:
                self._by_label[name_key(label)][entity] = label

    def add_entity(self, entity: Term) -> None:
        if is_iri(entity):
            segment = local_name(entity)
            for spelling in (segment, segment.replace("_", " ")):
                self._by_segment[name_key(spelling)][entity] = segment

    def learn(self, triples: Iterable[Triple]) -> None:
        """Take up the labels and synonyms that a table gave, for the tables after it."""
        for entity, predicate, label in triples:
            if predicate in (RDFS_LABEL, _ALT_LABEL):
                self._by_label[name_key(text_of(label))][entity] = text_of(label)
                if predicate == RDFS_LABEL:
                    self._unlabelled.pop(entity, None)

    def matches(self, name: str) -> list[Term]:
        key = name_key(name)
        return sorted(self._by_label.get(key) or self._by_segment.get(key) or ())

    def entity(self, name: str, namespace: str) -> Term:
        """The namespace's own entity for a name, which keeps the first spelling that it was asked for."""
        return self._minted.setdefault((namespace, name_key(name)), mint(namespace, name))

    def catalogue_entity(self, name: str, namespace: str) -> Term:
        """The one entity with this name, or else a new one. Raises ValueError if there are several."""
        matches = self.matches(name)
        if len(matches) > 1:
            raise ValueError(f"is a name of {' and of '.join(matches)}. Write the IRI of the one that you mean.")
        if matches:
            return matches[0]
        entity = self.entity(name, namespace)
        self._by_segment[name_key(name)][entity] = self._unlabelled[entity] = name
        return entity

    def close_to(self, name: str) -> list[str]:
        spelt = self._by_segment | self._by_label
        return [min(spelt[key].values()) for key in difflib.get_close_matches(name_key(name), spelt, 3, _CLOSE)]

    def labels(self) -> list[Triple]:
        """A label for each new entity that no table gave one."""
        return [(entity, RDFS_LABEL, literal(name)) for entity, name in self._unlabelled.items()]
