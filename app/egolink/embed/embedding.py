"""A trained embedding. Loading one and reading its vectors needs neither torch nor PyKEEN."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from egolink.embed.settings import FAST_MODELS, RDF2VEC, Training
from egolink.errors import InputError
from egolink.files import read_versioned_json, staged, write_csv, write_json
from egolink.graph.dictionary import Rows
from egolink.graph.terms import Term, text_of

if TYPE_CHECKING:
    import pykeen.models

Arrays = dict[str, NDArray[Any]]

FORMAT_VERSION = 1
_DESCRIPTION = "embedding.json"
_WEIGHTS = "embedding.safetensors"


@dataclass(frozen=True, eq=False)
class Embedding:
    entities: list[Term]
    relations: list[Term]
    training: Training
    weights: Arrays
    """The model's tables by name. Every model has `entity`, with a row for each of `entities`."""

    def vectors(self) -> NDArray[np.float32]:
        """A row of real numbers for each entity; a complex number or a quaternion takes two or four columns."""
        return self.weights["entity"].reshape(len(self.entities), -1)

    def score(self, triples: Rows) -> NDArray[np.float32]:
        """How plausible each (head, relation, tail) of positions in `entities` and `relations` is. Higher is more."""
        if ((triples < 0) | (triples >= [len(self.entities), len(self.relations), len(self.entities)])).any():
            raise IndexError("a triple has a position outside the embedding's entities or relations")
        if not len(triples):
            return np.zeros(0, np.float32)
        if self.training.model == RDF2VEC:
            return (self.expected_contexts(triples) * self.weights["context"][triples[:, 2]]).sum(axis=1)
        if self.training.model in FAST_MODELS:
            from egolink.embed.models.catalogue import make_model

            return make_model(self.training.model, self.training.dimensions).score_triples(self.weights, triples)
        from egolink.embed.pykeen_bridge import score_triples

        return score_triples(self, triples)

    def expected_contexts(self, questions: NDArray[np.integer[Any]]) -> NDArray[np.float32]:
        """For RDF2Vec: times a tail's context row, word2vec's measure of how well a head and a relation foretell it."""
        return self.weights["entity"][questions[:, 0]] + self.weights["relation"][questions[:, 1]]

    def to_pykeen(self) -> "pykeen.models.Model":
        """The same model as PyKEEN's own class. Its ids are the positions in `entities` and `relations`."""
        if self.training.model == RDF2VEC:
            raise InputError("PyKEEN has no RDF2Vec. Use the embedding's vectors instead.")
        from egolink.embed.pykeen_bridge import export

        return export(self)

    def write_vectors(self, path: Path) -> None:
        """Write a CSV table with a row for each entity."""
        vectors = self.vectors()
        header = ["entity", *(f"x{column + 1}" for column in range(vectors.shape[1]))]
        write_csv(path, header, ([text_of(term), *row] for term, row in zip(self.entities, vectors, strict=True)))

    def save(self, folder: Path) -> None:
        description = {
            "format_version": FORMAT_VERSION,
            "training": self.training.model_dump(),
            "entities": self.entities,
            "relations": self.relations,
        }
        with staged(folder) as new:
            write_json(new / _DESCRIPTION, description)
            save_file({name: np.asarray(array, order="C") for name, array in self.weights.items()}, new / _WEIGHTS)

    @classmethod
    def load(cls, folder: Path) -> Self:
        description = read_versioned_json(folder / _DESCRIPTION, FORMAT_VERSION)
        try:
            training = Training.model_validate(description["training"])
            embedding = cls(description["entities"], description["relations"], training, load_file(folder / _WEIGHTS))
            if len(embedding.weights["entity"]) != len(embedding.entities):
                raise ValueError(f"{_WEIGHTS} does not belong to {_DESCRIPTION}")
        except (KeyError, OSError, SafetensorError, TypeError, ValueError) as error:
            raise InputError(f"{folder}: the saved embedding is damaged ({error}). Train it again.") from error
        return embedding
