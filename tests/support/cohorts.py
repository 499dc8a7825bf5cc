"""Small cohorts for the tests of prediction and evaluation. A box holds items, and has a class."""

from dataclasses import dataclass, field

import numpy as np

from egolink.embed.settings import Training
from egolink.evaluate.classification import assess
from egolink.graph.dictionary import Dictionary
from egolink.predict.examples import Examples
from egolink.predict.knowledge import Knowledge
from egolink.predict.settings import PredictorSettings, Target

OUTCOME = "http://example/#outcome"
QUICK = Training(epochs=2, dimensions=8)


def ex(name):
    return f"<http://example/#{name}>"


def box(number):
    return ex(f"box{number:04}")


def encode(terms, relations):
    return {name: terms.encode_rows(rows, len(rows[0])) for name, rows in relations.items()}


@dataclass
class Boxes:
    """Plain terms, so that a test can edit them before they are numbered."""

    labels: dict
    documented: dict
    deduced: dict
    triples: list
    added_triples: list = field(default_factory=list)
    columns: dict = field(default_factory=dict)
    """Further variables of the labels query: name -> subject -> term."""

    def build(self, terms=None, **target):
        terms = terms or Dictionary()
        rows = [(each, value, *(own.get(each) for own in self.columns.values())) for each, value in self.labels.items()]
        target = Target(property=OUTCOME, entity="box", **target)
        examples = Examples.from_labels(("subject", "value", *self.columns), rows, terms, target)
        documented = encode(terms, self.documented)
        basic = Knowledge(terms, terms.encode_rows(self.triples, 3), documented, {})
        triples = terms.encode_rows(self.triples + self.added_triples, 3)
        return basic, Knowledge(terms, triples, documented, encode(terms, self.deduced)), examples, target

    def assess(self, *, terms=None, target=None, training=QUICK, seed=0, **predictor):
        """Gives the assessment, the enriched knowledge and the examples."""
        basic, enriched, examples, target = self.build(terms, **target or {})
        settings = {
            "documented": tuple(self.documented),
            "deduced": tuple(self.deduced),
            "members": "holds" if "holds" in self.documented else None,
            "member": "item",
            "permutations": 99,
        }
        predictor = PredictorSettings(**settings | predictor)
        assessment = assess(basic, enriched, examples, target=target, predictor=predictor, training=training, seed=seed)
        return assessment, enriched, examples


def boxes(outcome, *, count=300, unlabelled=0, seed=0):
    """`outcome(items, clashes, random)` names a box's class. Clashes are deduced, and items do not foretell them."""
    random = np.random.default_rng(seed)
    labels, holds, clashes = {}, [], []
    for number in range(count + unlabelled):
        items = random.choice(20, random.integers(3, 7), replace=False).tolist()
        own = items[: random.integers(4)]
        holds += [(box(number), ex(f"item{item}")) for item in items]
        clashes += [(box(number), ex(f"item{item}")) for item in own]
        labels[box(number)] = ex(outcome(items, own, random)) if number < count else None
    return Boxes(
        labels,
        {"holds": holds},
        {"clash": clashes},
        [(each, ex("holds"), item) for each, item in holds],
        [(each, ex("clash"), item) for each, item in clashes],
    )


def _draw(chance, random):
    return "bad" if random.random() < chance else "good"


def by_clashes(items, clashes, random):
    return _draw(0.85 if len(clashes) >= 2 else 0.15, random)


def by_items(items, clashes, random):
    return _draw(0.85 if {0, 1, 2} & set(items) else 0.15, random)


def by_chance(items, clashes, random):
    return _draw(0.4, random)
