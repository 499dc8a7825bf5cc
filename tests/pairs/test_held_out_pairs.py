"""No held-out pair reaches training: not in either order, through the graph, or through a rule."""

import numpy as np
import pytest

from egolink.evaluate.pairs.validation import validate, with_negatives
from egolink.pipeline.job import Job
from egolink.pipeline.pair_inputs import PairInputs
from egolink.predict.pairs.background import Background
from egolink.predict.pairs.settings import PairPredictorSettings
from egolink.predict.pairs.stacked import Stacked


def inputs(site, **tables):
    return PairInputs.read(Job.open(*site.open(tables)))


def edges(read):
    graph = read.background.graph
    return {(graph.entities[h], graph.relations[r], graph.entities[t]) for h, r, t in graph.triples.tolist()}


def unordered(pairs):
    return [frozenset(pair) for pair in pairs.tolist()]


def test_a_predictor_is_never_shown_a_pair_that_it_is_tested_on(site):
    both_orders = [("drug1", "drug2"), *site.pairs, *(pair[::-1] for pair in site.pairs)]
    listing = inputs(site, pairs=both_orders).listing
    whole = with_negatives(listing.pairs, listing.paired, 0)
    assert len(set(unordered(whole.pairs))) == len(whole.pairs) == 2 * len(site.pairs)
    tested = {0: [], 1: [], 2: []}

    def spy(lesson, pairs, seed):
        assert not set(unordered(lesson.pairs)) & set(unordered(pairs))
        assert lesson.seen[lesson.pairs].all()
        assert not lesson.partners()[pairs[:, 1], pairs[:, 0]].any()
        for pair, unseen in zip(unordered(pairs), lesson.unseen_ends(pairs), strict=True):
            tested[unseen].append(pair)
        return np.zeros(len(pairs))

    assert validate(spy, whole, PairPredictorSettings(), 0).metrics()["auc_traditional"] == 0.5
    assert sorted(map(sorted, tested[0])) == sorted(whole.pairs.tolist())
    assert set(tested[1]) | set(tested[2]) == set(tested[0])
    assert tested[2] and not set(tested[1]) & set(tested[2])


def test_random_pairs_cannot_be_predicted(site):
    read = inputs(site)
    everyone = np.ones(len(read.listing.entities), bool)
    random_pairs = np.argwhere(np.triu(np.random.default_rng(0).random((len(everyone),) * 2) < 0.3, 1))
    predictor = Stacked(Background.of(read.background.graph, read.listing.entities, []))
    metrics = validate(
        predictor, with_negatives(random_pairs, everyone, 0), PairPredictorSettings(folds=3), 0
    ).metrics()
    for scheme in ("traditional", "drugwise", "pairwise"):
        assert metrics[f"auc_{scheme}"] == pytest.approx(0.5, abs=0.06)


DISGUISES = {
    "renamed": lambda one, other: [(one, "see_also", other)],
    "reversed": lambda one, other: [(other, "see_also", one)],
    "among real edges": lambda one, other: [(one, "enzyme_substrate", other)],
    "under another prefix": lambda one, other: [(one, "see_also", f"drugbank:{other.upper()}")],
    "under other ids": lambda one, other: [(one, "see_also", f"x{other}"), (other, "see_also", f"x{one}")],
    "under other ids, one way": lambda one, other: [(one, "see_also", f"x{other}")],
    "as nodes": lambda one, other: [(one, "takes_part", f"{one}-{other}"), (other, "takes_part", f"{one}-{other}")],
    "as nodes with roles": lambda one, other: [(f"{one}-{other}", "agent", one), (f"{one}-{other}", "victim", other)],
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_interactions_in_the_background_are_removed_and_reported(site, disguise, caplog):
    clean = inputs(site)
    assert not clean.background.removed
    hidden = [edge for pair in site.pairs for edge in DISGUISES[disguise](*pair)]
    screened = inputs(site, kg=site.kg + hidden)
    assert edges(screened) == edges(clean)
    assert (screened.has_background == clean.has_background).all()
    assert f"{hidden[0][1]} (" in caplog.text


def test_a_rule_that_reads_pairs_adds_nothing_to_training(site, caplog):
    clean = edges(inputs(site))
    deduced = {edge for edge in clean if edge[1] == "<urn:egolink:deduced:wider_class>"}
    assert deduced
    (site.project / "interactions.rq").write_text(
        "#+ role: facts\n#+ relation: interacts\nSELECT ?a ?b WHERE { ?a <http://example/#interacts_with> ?b }"
    )
    assert edges(inputs(site)) == clean

    site.append("classes.dl", "near(A, B) :- interacts(B, A).\ndeduced(A, Class) :- near(A, B), in_class(B, Class).\n")
    leaking = inputs(site)
    assert leaking.deductions_left_out
    assert edges(leaking) == clean - deduced
    assert "The rules read pairs through interacts" in caplog.text
