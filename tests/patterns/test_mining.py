"""The miner against a search of every conjunction, written with nothing of the miner's."""

import random
from itertools import product

import numpy as np
import pytest

from egolink.datalog.mining.joins import feature_table
from egolink.datalog.mining.miner import mine
from egolink.datalog.mining.patterns import length
from egolink.datalog.mining.settings import Mining
from egolink.datalog.mining.writing import sentence
from egolink.graph.dictionary import Dictionary
from egolink.graph.wording import Wording

MODES = {
    "owns(+person, -car)": "owns {2}",
    "knows(+person, -person)": "knows {2}",
    "knows(-person, +person)": "is known to {1}",
    "plays(+person, #game, #level)": "plays {2} at {3}",
    "paint(+car, #colour)": "is {2}",
    "sold(-person, +car, #colour)": "was sold in {3} by {1}",
}
SIZES = {"person": 24, "car": 12, "game": 2, "level": 2, "colour": 2}
DOMAINS = {kind: [f"<urn:x:{kind}{number}>" for number in range(size)] for kind, size in SIZES.items()}
EXAMPLES = DOMAINS["person"][:20]


def settings(**changes):
    return Mining(**{"about": "person", "modes": MODES, "min_cover": 0.15, "max_length": 3} | changes)


def world(seed):
    chance = random.Random(seed)
    return {
        mode.relation: sorted({tuple(chance.choice(DOMAINS[kind]) for kind in mode.types) for _ in range(22)})
        for mode in settings().declared
    }


def mined_from(tables, mining, terms=None):
    terms = terms or Dictionary()
    facts = {relation: terms.encode_rows(rows, len(rows[0])) for relation, rows in tables.items()}
    return mine(mining.declared, terms.encode(EXAMPLES), facts, terms, mining), facts, terms


def brute_force(tables, mining):
    """The length of the shortest conjunction with each frequent cover."""
    shortest = {}

    def extend(types, bindings, size):
        for mode, (variable, kind) in product(mining.declared, enumerate(types)):
            if kind != mode.types[mode.input]:
                continue
            outputs, fixed = mode.positions("-"), mode.positions("#")
            for constants in product(*(DOMAINS[mode.types[at]] for at in fixed)):
                rows = [row for row in tables[mode.relation] if tuple(row[at] for at in fixed) == constants]
                longer = {
                    (*binding, *(row[at] for at in outputs))
                    for binding, row in product(bindings, rows)
                    if row[mode.input] == binding[variable]
                }
                cover = frozenset(binding[0] for binding in longer)
                if len(cover) >= 3:
                    shortest[cover] = min(size, shortest.get(cover, size))
                    if size < mining.max_length:
                        extend([*types, *(mode.types[at] for at in outputs)], longer, size + 1)

    extend(["person"], {(example,) for example in EXAMPLES}, 1)
    return shortest


@pytest.mark.parametrize(("seed", "longest"), [(0, 3), (1, 3), (2, 4)])
def test_it_finds_exactly_what_brute_force_finds(seed, longest):
    modes = MODES if longest < 4 else dict([*MODES.items()][:2] + [*MODES.items()][4:5])
    tables, mining = world(seed), settings(max_length=longest, modes=modes, max_patterns=100_000)
    mined, facts, terms = mined_from(tables, mining)

    table = feature_table(mined.patterns, terms.encode(EXAMPLES), facts, terms)
    covers = [frozenset(np.array(EXAMPLES)[column].tolist()) for column in table.T]
    assert len(set(covers)) == len(covers)
    assert dict(zip(covers, map(length, mined.patterns), strict=True)) == brute_force(tables, mining)
    assert mined.covers == list(map(len, covers))
    assert length(mined.patterns[-1]) == longest


def test_the_limit_keeps_the_shorter_levels_whole_whatever_the_order_of_ids():
    tables = world(3)
    short = mined_from(tables, settings(max_length=1))[0].patterns
    limited = settings(max_patterns=len(short) + 9)
    patterns = mined_from(tables, limited)[0].patterns
    assert patterns[: len(short)] == short
    assert list(map(length, patterns[len(short) :])) == [2] * 9

    backwards = Dictionary(reversed([term for domain in DOMAINS.values() for term in domain]))
    assert mined_from({name: rows[::-1] for name, rows in tables.items()}, limited, backwards)[0].patterns == patterns


def test_a_sentence_shows_which_clauses_share_a_variable():
    cars, colours = DOMAINS["car"], DOMAINS["colour"]
    owners = [[0]] * 3 + [[1, 2]] * 3 + [[1]] * 3 + [[2]] * 3
    tables = {
        "owns": [(person, cars[car]) for own, person in zip(owners, EXAMPLES, strict=False) for car in own],
        "paint": [(cars[0], colours[0]), (cars[0], colours[1]), *((cars[at + 1], colours[at]) for at in (0, 1))],
    }
    patterns = mined_from(tables, settings())[0].patterns
    assert [sentence(pattern, "person", Wording()) for pattern in patterns] == [
        "The person owns some car.",
        "The person owns some car that is colour0.",
        "The person owns some car that is colour1.",
        "The person owns some car (one that is colour0 and is colour1).",
    ]


@pytest.mark.parametrize(
    ("modes", "cause"),
    [
        ({"owns(person, car)": ""}, "is not a mode"),
        ({"owns(+person, +car)": ""}, "exactly one"),
        ({"owns(+person, -car)": "owns {1}"}, "must use {2}"),
        ({"owns(+person, -car)": "", "owns(+person)": ""}, "differ in their number"),
        ({"paint(+car, #colour)": ""}, "no mode has the input"),
    ],
)
def test_a_bad_mode_is_refused(modes, cause):
    with pytest.raises(ValueError, match="validation error") as error:
        settings(modes=modes)
    assert cause in str(error.value)
