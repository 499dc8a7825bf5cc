"""The members that can be asked for, by any of their names and never by a guess."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from egolink.graph.tables.names import Names, name_key
from egolink.graph.terms import Term, local_name, text_of
from egolink.graph.wording import Wording
from egolink.service.messages import Match, Matches, Named, Unrecognised

_CLOSE_MATCHES = 5


class Directory:
    def __init__(self, members: Iterable[Term], names: Mapping[Term, Sequence[str]], wording: Wording) -> None:
        known = {member: names.get(member) or [wording.name(member)] for member in members}
        self._wording, self._names = wording, Names(known)
        self._by_iri: defaultdict[str, list[Term]] = defaultdict(list)
        for member in sorted(known):
            self._by_iri[text_of(member).casefold()].append(member)
        self._spellings = [
            (name_key(spelling), rank, spelling, member)
            for member, own in known.items()
            for rank, spelling in enumerate([*own, local_name(member)])
        ]
        self.size = len(known)

    def named(self, term: Term) -> Named:
        return Named(id=text_of(term), name=self._wording.name(term))

    def resolve(self, name: str) -> Term | Unrecognised:
        bare = name.removeprefix("<").removesuffix(">")
        by_iri = self._by_iri.get(bare.casefold(), [])
        found = [member for member in by_iri if text_of(member) == bare] or by_iri or self._names.matches(name)
        if len(found) == 1:
            return found[0]
        if found:
            return Unrecognised(name=name, problem="ambiguous", close_matches=[self._match(m, name) for m in found])
        spelt = local_name(f"<{bare}>") if "://" in bare else name
        return Unrecognised(name=name, problem="unknown", close_matches=self.search(spelt, _CLOSE_MATCHES).matches)

    def containing(self, text: str) -> set[Term]:
        wanted = name_key(text)
        return {member for key, _, _, member in self._spellings if wanted in key}

    def search(self, text: str, limit: int) -> Matches:
        """Whole names first, then those that start with the text, then those that contain it."""
        wanted = name_key(text)
        best: dict[Term, tuple[bool, bool, bool, str, str]] = {}
        for key, rank, spelling, member in self._spellings:
            if wanted in key:
                fit = (key != wanted, not key.startswith(wanted), rank > 0, key, spelling)
                best[member] = min(fit, best.get(member, fit))
        if best:
            first = heapq.nsmallest(limit, best, key=lambda member: (best[member], member))
            return Matches(matches=[self._match(member, best[member][-1]) for member in first], approximate=False)
        # People add a dose or a salt, so where the whole text is like no name, its longest word may be.
        close = self._names.close_to(text) or self._names.close_to(max(text.split(), key=len, default=""))
        spelt = {member: spelling for spelling in close for member in self._names.matches(spelling)}
        return Matches(matches=[self._match(*pair) for pair in spelt.items()][:limit], approximate=True)

    def _match(self, member: Term, spelling: str) -> Match:
        return Match(id=text_of(member), name=self._wording.name(member), matched=spelling)
