import pytest

from egolink.project import folders

CHAIN = """
@prefix ex: <http://example/#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
ex:t1 a ex:Treatment . ex:t2 a ex:Treatment .
ex:A ex:part_of ex:t1, ex:t2 ; rdfs:label "gentamicin" .
ex:B ex:part_of ex:t1 ; rdfs:label "sulfamethoxazole" .
ex:C ex:part_of ex:t1, ex:t2 ; rdfs:label "omeprazole" .
ex:AB a ex:DDI ; ex:precipitant_drug ex:A ; ex:effect ex:excretion ; ex:impact ex:decrease ; ex:object_drug ex:B .
ex:BC a ex:DDI ; ex:precipitant_drug ex:B ; ex:effect ex:metabolism ; ex:impact ex:decrease ; ex:object_drug ex:C .
"""


@pytest.fixture(autouse=True)
def _work_in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def chain(tmp_path):
    """Two treatments, of which t1 has one deduction. Call it with any further triples."""

    def write(more=""):
        (tmp_path / "chain.ttl").write_text(CHAIN + more)
        return tmp_path / "chain.ttl"

    return write


@pytest.fixture
def project(tmp_path):
    folders.copy("treatments", tmp_path / "mine")
    return tmp_path / "mine"
