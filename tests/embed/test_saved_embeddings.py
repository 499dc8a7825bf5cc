import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from pydantic import ValidationError
from pykeen.models import model_resolver

from egolink.embed.embedding import Embedding
from egolink.embed.pykeen_bridge import run_loop
from egolink.embed.settings import FAST_MODELS, PYKEEN_MODELS, Training
from egolink.embed.training import Fit, train
from egolink.errors import EgolinkError, InputError
from tests.support.embeddings import assert_identical, random_graph

GRAPH = random_graph(triples=60)


def trained(model="TransH", seed=0, dimensions=12):
    return train([Fit(GRAPH, Training(model=model, epochs=1, dimensions=dimensions), seed)])[0]


@pytest.fixture(autouse=True)
def quick_pykeen(monkeypatch):
    monkeypatch.setattr("pykeen.training.training_loop.gc.collect", lambda: 0)


@pytest.mark.parametrize("model", FAST_MODELS)
def test_an_embedding_is_the_same_after_saving(model, tmp_path):
    embedding = trained(model)
    embedding.save(tmp_path)
    loaded = Embedding.load(tmp_path)
    assert (loaded.entities, loaded.relations, loaded.training) == (GRAPH.entities, GRAPH.relations, embedding.training)
    np.testing.assert_allclose(loaded.score(GRAPH.triples), embedding.score(GRAPH.triples), rtol=1e-5, atol=1e-6)
    np.testing.assert_array_equal(loaded.vectors(), embedding.vectors())
    assert type(loaded.to_pykeen()).__name__ == model


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("model", PYKEEN_MODELS)
def test_any_other_model_is_trained_by_pykeen_and_saved_whole(model, tmp_path):
    embedding = trained(model)
    embedding.save(tmp_path)
    loaded = Embedding.load(tmp_path)
    theirs = run_loop(Fit(GRAPH, embedding.training, 0), torch.device("cpu"))
    expected = theirs.predict_hrt(torch.tensor(GRAPH.triples).long()).detach().ravel()
    assert expected.std() > 0
    np.testing.assert_allclose(loaded.score(GRAPH.triples), expected, rtol=1e-3, atol=1e-4)
    assert (loaded.vectors().dtype, len(loaded.vectors())) == (np.float32, len(GRAPH.entities))


def test_pykeen_follows_the_seed_and_leaves_the_global_generators_alone():
    before = torch.get_rng_state(), np.random.get_state()[1]
    first, again, other = (trained("PairRE", seed) for seed in (0, 0, 1))
    assert_identical([first], [again])
    assert not np.array_equal(first.vectors(), other.vectors())
    assert torch.equal(before[0], torch.get_rng_state())
    np.testing.assert_array_equal(before[1], np.random.get_state()[1])


def test_a_failure_in_pykeen_names_the_model():
    with pytest.raises(EgolinkError, match="PyKEEN could not train ConvE"):
        trained("ConvE", dimensions=1)


def test_the_list_of_models_is_all_that_pykeen_can_learn_from_triples():
    names = {model.__name__ for model in model_resolver.lookup_dict.values()}
    need_more = {name for name in names if "Literal" in name or "Inductive" in name}
    assert names - need_more - {"FixedModel", "CooccurrenceFilteredModel"} == {*FAST_MODELS, *PYKEEN_MODELS}


def test_model_names_take_any_case_and_mistakes_get_a_suggestion():
    assert [Training(model=name).model for name in ("transh", "TUCKER")] == ["TransH", "TuckER"]
    with pytest.raises(ValidationError, match=r"Did you mean RotatE\?"):
        Training(model="rotat")
    with pytest.raises(ValidationError, match="Choose from TransE, TransH"):
        Training(model="word2vec")


def test_vectors_are_read_without_torch_or_pykeen(tmp_path):
    trained("RotatE").save(tmp_path)
    script = (
        "import sys, pathlib; from egolink.embed.embedding import Embedding;"
        "print(Embedding.load(pathlib.Path(sys.argv[1])).vectors().shape, {'torch', 'pykeen'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True) == "(20, 24) set()\n"


def test_vectors_export_to_a_table(tmp_path):
    embedding = trained(dimensions=3)
    embedding.write_vectors(tmp_path / "vectors.csv")
    header, *rows = csv.reader((tmp_path / "vectors.csv").read_text().splitlines())
    assert header == ["entity", "x1", "x2", "x3"]
    assert rows[0][0] == "urn:test:0000"
    np.testing.assert_array_equal(np.array([row[1:] for row in rows], np.float32), embedding.vectors())


def test_a_position_outside_the_embedding_is_not_scored():
    embedding = trained()
    assert embedding.score(GRAPH.triples[:0]).shape == (0,)
    with pytest.raises(IndexError):
        embedding.score(np.array([[-1, 0, 0]], np.int32))


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 2}, "format version 2"), ({"entities": []}, "damaged"), ({"training": 1}, "damaged")],
)
def test_a_changed_description_is_refused(tmp_path, change, message):
    trained().save(tmp_path)
    path = tmp_path / "embedding.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        Embedding.load(tmp_path)


def test_cut_off_weights_are_refused(tmp_path):
    trained().save(tmp_path)
    path = tmp_path / "embedding.safetensors"
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(InputError, match="damaged"):
        Embedding.load(tmp_path)


def test_the_manual_has_every_setting_and_model_and_its_example_runs(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "embeddings.md").read_text()
    assert {*Training.model_fields, *FAST_MODELS, *PYKEEN_MODELS} <= set(re.findall(r"\w+", manual))
    monkeypatch.chdir(tmp_path)
    exec(manual.split("```python")[1].split("```")[0], {})
    assert (tmp_path / "vectors.csv").is_file()
