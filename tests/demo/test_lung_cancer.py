from collections import Counter

import pyoxigraph as ox
from sklearn.metrics import roc_auc_score

from egolink.demo.lung_cancer import draw_cohort, generate
from egolink.graph.terms import RDF_TYPE, RDFS_LABEL
from tests.support.tables import pairs


def test_the_seed_decides_the_cohort():
    assert generate(1, 50) == generate(1, 50) != generate(2, 50)


def test_it_is_valid_rdf_that_says_it_is_synthetic():
    triples = generate()
    text = "".join(f"{s} {p} {o} .\n" for s, p, o in triples)
    assert len(set(ox.parse(text, ox.RdfFormat.N_TRIPLES))) == len(triples)
    assert pairs(triples, "synthetic") == {("dataset", "true")}
    treatments = [s for s, p, o in triples if (p, o) == (RDF_TYPE, "<http://example/#Treatment>")]
    assert len(treatments) == 1000
    assert all("synthetic" in treatment for treatment in treatments)


def test_the_catalogue_names_every_drug_and_goes_beyond_the_cohort():
    triples = generate()
    labelled = {s for s, p, _ in triples if p == RDFS_LABEL}
    used = {s for s, p, _ in triples if p.endswith("#part_of>")}
    assert used < labelled
    assert ("paracetamol", "acetaminophen") in pairs(triples, "altLabel")


def test_some_responses_are_unknown_and_some_patients_have_several_lines():
    cohort = list(draw_cohort(0, 1000))
    assert 10 < Counter(treatment.response for treatment in cohort)[None] < 100
    assert len({treatment.patient for treatment in cohort}) < 900
    assert len({(treatment.patient, treatment.line) for treatment in cohort}) == 1000


def test_the_generating_risk_predicts_the_response_well_but_not_perfectly():
    known = [treatment for treatment in draw_cohort(0, 1000) if treatment.response]
    low_effect = [treatment.response == "low_effect" for treatment in known]
    assert 0.76 < roc_auc_score(low_effect, [treatment.risk for treatment in known]) < 0.86
