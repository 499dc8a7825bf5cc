"""All-or-nothing publication on stores without transactions: fill the spare slot, then switch a pointer to it."""

import hashlib
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import NamedTuple

from egolink.errors import EgolinkError
from egolink.graph.dictionary import Dictionary
from egolink.graph.rows import distinct
from egolink.graph.terms import Triple, iri, literal, text_of
from egolink.store.base import Store
from egolink.store.blank_nodes import name_blank_nodes
from egolink.store.graphs import clear, count_triples, fill, read_graph
from egolink.store.layout import KINDS, VOCABULARY, Kind, Layout
from egolink.store.lock import Lock, claimed_by_another, writer_lock
from egolink.store.provenance import Provenance, Publication, read_record, write_record

_CURRENT = iri(VOCABULARY + "current")
_LINES_PER_STEP = 50_000
_LARGE_FALL_SHARE = 0.2
_LARGE_FALL_FACTS = 20


class Outcome(NamedTuple):
    publication: Publication
    changed: bool


def content_id(triples: Iterable[Triple]) -> str:
    """The SHA-256 of the triples as sorted N-Triples lines."""
    # Sorting millions of strings takes a gigabyte, and holds up the lock's heartbeat thread meanwhile. Ids do neither.
    terms = Dictionary()
    rows = terms.sort_rows(distinct(terms.encode(chain.from_iterable(triples)).reshape(-1, 3)))
    digest = hashlib.sha256()
    for start in range(0, len(rows), _LINES_PER_STEP):
        step = terms.decode_rows(rows[start : start + _LINES_PER_STEP])
        digest.update("".join([f"{s} {p} {o} .\n" for s, p, o in step]).encode())
    return digest.hexdigest()


def _pointers(index: list[Triple]) -> list[str]:
    return [text_of(value) for _, predicate, value in index if predicate == _CURRENT]


class Publisher:
    def __init__(self, store: Store, project: str, kind: Kind) -> None:
        self._store = store
        self._layout = Layout(project, kind)

    def current(self) -> Publication | None:
        """The publication that readers see. Raises if its slot no longer holds what was published."""
        publication = self._recorded()
        while publication and not self._intact(publication):
            damaged, publication = publication, self._recorded()
            if publication == damaged:
                raise EgolinkError(
                    f"<{damaged.graph}> no longer holds the {damaged.triples:,} triples that were published there. "
                    f"Publish the {self._layout.kind} again to repair it."
                )
        return publication

    def publish(self, triples: Iterable[Triple], provenance: Provenance, *, confirm_drop: bool = False) -> Outcome:
        """Make `triples` the current publication. If they already are, nothing is written."""
        store, project = self._store, self._layout.project
        content = name_blank_nodes(triples)
        identity = content_id(content)
        previous = self._recorded()
        settled = previous and self._is_same(previous, identity, provenance) and not self._leftovers(previous.graph)
        if previous and settled and not claimed_by_another(store, project):
            return Outcome(previous, changed=False)

        with writer_lock(store, project) as lock:
            previous = self._recorded()
            if previous and self._is_same(previous, identity, provenance):
                self._discard(self._leftovers(previous.graph), lock)
                return Outcome(previous, changed=False)
            if previous and not confirm_drop:
                _refuse_large_fall(previous.source_facts, provenance.source_facts)
            first, second = self._layout.slots
            slot, old_slot = (second, first) if _pointers(self._index()) == [first] else (first, second)
            self._discard([slot], lock)
            size = fill(store, slot, content, before_step=lock.check)
            publication = Publication(
                identity, slot, size, dict(provenance.source_facts), provenance.run, provenance.used
            )
            lock.check()
            store.insert(self._layout.index, write_record(publication, provenance.inputs))
            self._switch_to(publication, lock)
            self._discard([old_slot], lock)
            return Outcome(publication, changed=True)

    def withdraw(self) -> bool:
        """Leave readers with no publication. Returns whether there was anything to remove."""
        index = self._layout.index
        if not self._index() and not self._leftovers(None):
            return False
        with writer_lock(self._store, self._layout.project) as lock:
            # The pointer goes first and alone: CLEAR is not atomic on Virtuoso.
            pointer = f"<{index}> {_CURRENT} ?slot"
            self._store.update(f"WITH <{index}> DELETE {{ {pointer} }} WHERE {{ {pointer} }}")
            self._discard(self._layout.slots, lock)
            clear(self._store, index)
        return True

    def _index(self) -> list[Triple]:
        return read_graph(self._store, self._layout.index)

    def _recorded(self) -> Publication | None:
        index = self._index()
        pointers = _pointers(index)
        return read_record(index, pointers[0]) if len(pointers) == 1 and pointers[0] in self._layout.slots else None

    def _intact(self, publication: Publication) -> bool:
        return count_triples(self._store, publication.graph) == publication.triples

    def _is_same(self, publication: Publication, identity: str, provenance: Provenance) -> bool:
        return (publication.id, publication.used) == (identity, provenance.used) and self._intact(publication)

    def _leftovers(self, in_use: str | None) -> list[str]:
        """Spare slots with triples or a record, as a killed run leaves them."""
        subjects = [text_of(subject) for subject, _, _ in self._index()]
        return [
            slot
            for slot in self._layout.slots
            if slot != in_use and (any(name.startswith(slot) for name in subjects) or count_triples(self._store, slot))
        ]

    def _discard(self, slots: Iterable[str], lock: Lock) -> None:
        for slot in slots:
            lock.check()
            self._store.update(
                f"WITH <{self._layout.index}> DELETE {{ ?s ?p ?o }} "
                f"WHERE {{ ?s ?p ?o FILTER (STRSTARTS(STR(?s), {literal(slot)})) }}"
            )
            clear(self._store, slot)

    def _switch_to(self, publication: Publication, lock: Lock) -> None:
        index, slot = self._layout.index, publication.graph
        old, new = (f"GRAPH <{index}> {{ <{index}> {_CURRENT} {target} }}" for target in ("?old", f"<{slot}>"))
        # One operation, which does nothing if the lock was lost, and nothing more if it is sent twice.
        if _pointers(self._index()):
            condition = f"{lock.held_pattern} {old} FILTER (?old != <{slot}>)"
            operation = f"DELETE {{ {old} }} INSERT {{ {new} }} WHERE {{ {condition} }}"
        else:
            operation = f"INSERT {{ {new} }} WHERE {{ {lock.held_pattern} }}"
        self._store.update(operation)
        if self._recorded() != publication:
            lock.check()
            raise EgolinkError(f"The pointer in <{index}> did not move to <{slot}>. Check who may read and write it.")


def _refuse_large_fall(before: Mapping[str, int], now: Mapping[str, int]) -> None:
    falls = [
        f"{relation} from {count:,} to {now[relation]:,}"
        for relation, count in before.items()
        if relation in now and count - now[relation] > max(_LARGE_FALL_SHARE * count, _LARGE_FALL_FACTS)
    ]
    if falls:
        raise EgolinkError(
            f"Source facts fell sharply since the last publication: {', '.join(falls)}. The source may be half loaded, "
            "so the last publication stays. If the fall is real, run again with --confirm-drop."
        )


def remove_everything(store: Store, project: str) -> bool:
    """Remove all that the project's runs wrote. Returns whether there was anything."""
    with writer_lock(store, project):
        # Predictions first, so that none outlives the deductions that it names.
        removed = [Publisher(store, project, kind).withdraw() for kind in reversed(KINDS)]
    return any(removed)


def check_writable(store: Store, project: str) -> None:
    """Raise unless each of the project's graphs can be written and read back. Readers never see the trial."""
    with writer_lock(store, project):
        for kind in KINDS:
            layout = Layout(project, kind)
            in_use = _pointers(read_graph(store, layout.index))
            for graph in (layout.index, *layout.slots):
                _try_writing(store, graph, visible=graph in in_use)


def _try_writing(store: Store, graph: str, *, visible: bool) -> None:
    trial = iri(f"{graph}:trial")
    triple = (trial, iri(VOCABULARY + "trial"), trial)
    try:
        if not visible:
            store.insert(graph, [triple])
            if not store.select(f"SELECT ?o WHERE {{ {trial} ?p ?o }}", [graph]).rows:
                raise EgolinkError("what was written cannot be read back. Let the reading account read it.")
        # Deleting what is not there still needs the right to write.
        store.update(f"DELETE DATA {{ GRAPH <{graph}> {{ {' '.join(triple)} }} }}")
    except EgolinkError as error:
        raise EgolinkError(f"Cannot publish to <{graph}>: {error}") from error
