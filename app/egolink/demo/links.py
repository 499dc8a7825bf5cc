"""A synthetic graph of people, institutes and cities, in which most links follow from others."""

import random

from egolink.demo import MARKED_SYNTHETIC
from egolink.graph.terms import Term, Triple

_COUNTRIES, _CITIES, _INSTITUTES, _FIELDS, _TEAM_SIZE = 6, 24, 40, 12, 5
_EXCEPTION_SHARE = 0.1


def generate(seed: int = 0, teams: int = 80) -> list[Triple]:
    chance = random.Random(seed)
    country_of = [chance.randrange(_COUNTRIES) for _ in range(_CITIES)]
    city_of = [chance.randrange(_CITIES) for _ in range(_INSTITUTES)]
    links = [_link("city", city, "lies_in", "country", country) for city, country in enumerate(country_of)]
    links += [_link("institute", institute, "based_in", "city", city) for institute, city in enumerate(city_of)]

    def usually(usual: int, choices: int) -> int:
        return chance.randrange(choices) if chance.random() < _EXCEPTION_SHARE else usual

    for team in range(teams):
        institute, field = chance.randrange(_INSTITUTES), chance.randrange(_FIELDS)
        members = range(team * _TEAM_SIZE, (team + 1) * _TEAM_SIZE)
        for person in members:
            city = usually(city_of[institute], _CITIES)
            links += [
                _link("person", person, "works_at", "institute", institute),
                _link("person", person, "studies", "field", usually(field, _FIELDS)),
                _link("person", person, "lives_in", "city", city),
                _link("person", person, "citizen_of", "country", usually(country_of[city], _COUNTRIES)),
            ]
            colleagues = chance.sample([other for other in members if other != person], 2)
            links += [_link("person", person, "works_with", "person", other) for other in colleagues]
    return [MARKED_SYNTHETIC, *links]


def _link(head_kind: str, head: int, relation: str, tail_kind: str, tail: int) -> Triple:
    return _entity(head_kind, head), f"<http://example/relation/{relation}>", _entity(tail_kind, tail)


def _entity(kind: str, number: int) -> Term:
    return f"<http://example/entity/{kind}_{number + 1}>"
