import csv
import gzip

from benchmarks.patterns import published_pattern
from egolink.datalog.mining.joins import feature_table
from egolink.datalog.mining.language import Language
from egolink.graph.dictionary import Dictionary
from egolink.graph.tables.names import mint
from egolink.project.model import Project

ENTITY, PREDICATE = "http://example/entity/", "http://example/predicate/"


def read_tsv(path):
    with gzip.open(path, "rt") as file:
        return list(csv.reader(file, delimiter="\t"))[1:]


def test_a_sample_of_the_published_patterns_has_the_known_covers(shared_data):
    """benchmarks/patterns.py counts them all, and goes through the store."""
    folder, project, terms = shared_data / "relational", Project.load("patterns"), Dictionary()
    stated = read_tsv(folder / "kb_facts.tsv.gz") + read_tsv(folder / "kb_network_rebuilt.tsv.gz")
    entities = {name: mint(ENTITY, name) for name in {name for row in stated for name in row[1:] if name}}
    rows = [[f"<{PREDICATE}{row[0]}>", *map(entities.get, filter(None, row[1:]))] for row in stated]
    facts = {
        f"fact{arity}": terms.encode_rows([row for row in rows if len(row) == arity + 1], arity + 1)
        for arity in (1, 2, 3)
    }
    language = Language.of(project.settings.mining, project.program, facts, terms, project.settings_file)
    modes = {mode.relation: mode for mode in language.modes}

    rules = [(body, int(cover)) for _, _, body, _, cover in read_tsv(folder / "learned_rules.tsv.gz") if cover][::8]
    patterns = [published_pattern(body, modes, ENTITY) for body, _ in rules]
    covers = feature_table(patterns, language.examples, language.facts, terms).sum(axis=0)
    assert covers.tolist() == [cover for _, cover in rules]
