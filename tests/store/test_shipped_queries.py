"""The shipped queries that lean on OPTIONAL, where Virtuoso and the standard part ways."""

import random

from egolink.demo import lung_cancer
from egolink.graph.dictionary import Dictionary
from egolink.project.folders import SHIPPED
from egolink.store.embedded import EmbeddedStore
from egolink.store.endpoint import EndpointStore
from egolink.store.queries import QueryFile
from egolink.store.templates import fill

PREFIXES = "@prefix ex: <http://example/#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n"


def triples_of(query, turtle, virtuoso, folder):
    """Which Virtuoso and the embedded store must agree on."""
    graph, terms = f"urn:test:{folder.name}", Dictionary()
    virtuoso.load(graph, PREFIXES + turtle)
    (folder / "data.ttl").write_text(PREFIXES + turtle)
    (embedded := EmbeddedStore()).load_file(folder / "data.ttl", graph)
    construction = QueryFile.load(SHIPPED / query).construction
    local, remote = (
        set(terms.decode_rows(fill(store, construction, [graph], terms)))
        for store in (embedded, EndpointStore(virtuoso.connection()))
    )
    assert remote == local
    return {" ".join(term.strip("<>").replace("#", ":").rpartition(":")[2] for term in triple) for triple in local}


def test_the_catalogue_keeps_a_ddi_that_lacks_a_part_and_invents_none(virtuoso, tmp_path):
    ends = "ex:precipitant_drug ex:a ; ex:object_drug ex:b"
    turtle = f'ex:d1 {ends} . ex:d2 {ends} ; ex:effect "Serum concentration" . ex:d3 {ends} ; ex:impact ex:increase .'
    expected = {f"d{number} {end}" for number in "123" for end in ("precipitant a", "object b")}
    expected |= {"d2 effect serum_concentration", "d3 impact increase"}
    assert triples_of("treatments/catalogue.rq", turtle, virtuoso, tmp_path) == expected


def test_the_authors_catalogue_keeps_a_ddi_with_no_effect(virtuoso, tmp_path):
    ends = "a ex:DDI ; ex:precipitant_drug ex:a ; ex:object_drug ex:b"
    turtle = f"ex:d1 {ends} . ex:d2 {ends} ; ex:ddiEffect ex:excretion_decrease ."
    found = triples_of("p4lucat/catalogue.rq", turtle, virtuoso, tmp_path)
    assert len(found) == 6 and {"d1 object b", "d2_excretion_decrease impact decrease"} < found


def test_effects_given_as_text_train_as_the_nodes_that_deductions_use(virtuoso, tmp_path):
    turtle = """ex:t a ex:Treatment . ex:a ex:part_of ex:t . ex:b ex:part_of ex:t .
    ex:d ex:precipitant_drug ex:a ; ex:object_drug ex:b ; ex:effect "Serum concentration" ; ex:impact "Increase"@en ."""
    found = triples_of("treatments/training_graph.rq", turtle, virtuoso, tmp_path)
    assert {"d effect serum_concentration", "d impact increase", "t hasInteraction d"} < found


def test_both_stores_keep_the_same_drugs_apart_by_their_dates(virtuoso, tmp_path):
    cohort, draw = lung_cancer.generate(treatments=200), random.Random(0)
    undated, periods = "".join(" ".join(triple) + " .\n" for triple in cohort), ""
    for drug, _, treatment in (triple for triple in cohort if triple[1].endswith("#part_of>")):
        for month in draw.sample(range(1, 8), draw.randrange(3)):
            ends = {"start": month, "stop": month + draw.randrange(3)}
            dates = [f'; ex:{end} "2020-0{at}-01"^^xsd:date' for end, at in ends.items() if draw.random() < 0.9]
            periods += f"[] a ex:Period ; ex:treatment {treatment} ; ex:drug {drug} {' '.join(dates)} .\n"
    whole, dated = (
        triples_of("treatments/training_graph.rq", undated + more, virtuoso, tmp_path) for more in ("", periods)
    )
    assert {triple.split()[1] for triple in whole - dated} == {"hasInteraction"}
