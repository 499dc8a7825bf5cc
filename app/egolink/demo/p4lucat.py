"""The synthetic lung-cancer cohort, in the vocabulary of the public one."""

from egolink.demo import ex, lung_cancer
from egolink.graph.terms import Triple, local_name

_RESPONSE, _EFFECT, _IMPACT = ex("has_response"), ex("effect"), ex("impact")


def generate(seed: int = 0) -> list[Triple]:
    cohort = lung_cancer.generate(seed)
    impacts = {ddi: local_name(impact) for ddi, predicate, impact in cohort if predicate == _IMPACT}
    triples = []
    for subject, predicate, value in cohort:
        if predicate == _RESPONSE:
            triples.append((subject, ex("belong_to"), value))
        elif predicate == _EFFECT:
            triples.append((subject, ex("ddiEffect"), ex(f"{local_name(value)}_{impacts[subject]}")))
        elif predicate != _IMPACT:
            triples.append((subject, predicate, value))
    return triples
