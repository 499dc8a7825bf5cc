"""The synthetic lung-cancer cohort, in the vocabulary of the public one."""

from egolink.demo import lung_cancer
from egolink.graph.terms import Triple, local_name

_EX = "http://example/#"
_RESPONSE, _EFFECT, _IMPACT = (f"<{_EX}{name}>" for name in ("has_response", "effect", "impact"))


def generate(seed: int = 0) -> list[Triple]:
    cohort = lung_cancer.generate(seed)
    impacts = {ddi: local_name(impact) for ddi, predicate, impact in cohort if predicate == _IMPACT}
    triples = []
    for subject, predicate, value in cohort:
        if predicate == _RESPONSE:
            triples.append((subject, f"<{_EX}belong_to>", value))
        elif predicate == _EFFECT:
            triples.append((subject, f"<{_EX}ddiEffect>", f"<{_EX}{local_name(value)}_{impacts[subject]}>"))
        elif predicate != _IMPACT:
            triples.append((subject, predicate, value))
    return triples
