import csv
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pyoxigraph as ox

from egolink.graph.terms import local_name
from tests.support.tables import write_workbook

REGIMENS = """
SELECT ?treatment ?drug ?response { ?treatment a ex:Treatment ; ex:belong_to ?response .
                                    ?drug a ex:Drug ; ex:part_of ?treatment }"""
INTERACTIONS = """
SELECT ?precipitant ?object ?change { ?ddi ex:precipitant_drug ?precipitant ; ex:object_drug ?object ;
                                           ex:ddiEffect ?change . ?precipitant a ex:Drug . ?object a ex:Drug }"""


def deduce(out, *data):
    command = [Path(sys.executable).with_name("egolink"), "deduce", "--out", out, *(f"--data={file}" for file in data)]
    subprocess.run(command, check=True)
    with (out / "deduced.csv").open() as file:
        return sorted([local_name(f"<{cell}>") for cell in row] for row in list(csv.reader(file))[1:])


def test_the_samples_give_chains_only_where_dates_overlap(samples, tmp_path):
    late = tmp_path / "late.csv"
    late.write_text((samples / "cohort.csv").read_text().replace("2024-03-04,2024-03-18", "2024-07-01,2024-07-15"))
    chains = [
        ["synthetic-1", "clarithromycin", "metabolism", "decrease", "fentanyl"],
        ["synthetic-3", "rifampicin", "absorption", "decrease", "erlotinib"],
        ["synthetic-5", "itraconazole", "metabolism", "decrease", "simvastatin"],
    ]
    assert deduce(tmp_path / "a", samples / "cohort.csv", samples / "interactions.csv") == chains
    assert deduce(tmp_path / "b", late, samples / "interactions.csv") == chains[1:]


def test_the_real_cohort_as_two_spreadsheets_gives_the_same_facts(shared_data, tmp_path):
    store = ox.Store()
    store.load(path=shared_data / "lung_cancer" / "G1.ttl")

    def select(query):
        solutions = store.query(query, prefixes={"ex": "http://example/#"})
        return [[local_name(str(term)) for term in solution] for solution in solutions]

    regimens = defaultdict(list)
    for treatment, drug, response in select(REGIMENS):
        regimens[treatment, response].append(drug)
    rows = [[treatment, response, "; ".join(drugs)] for (treatment, response), drugs in regimens.items()]
    cohort = write_workbook(tmp_path / "cohort.xlsx", {"Sheet1": [["Treatment", "Response", "Drugs"], *rows]})
    interactions = tmp_path / "interactions.csv"
    with interactions.open("w", newline="") as file:
        rows = [[*drugs, *change.rsplit("_", 1)] for *drugs, change in select(INTERACTIONS)]
        csv.writer(file).writerows([["precipitant", "object", "effect", "impact"], *rows])

    with (shared_data / "lung_cancer" / "expected_deduced.csv").open() as file:
        expected = sorted(list(csv.reader(file))[1:])
    assert len(expected) == 841
    assert deduce(tmp_path / "out", f"cohort={cohort}", f"interactions={interactions}") == expected
