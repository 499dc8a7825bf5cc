"""A trained model that answers questions about links."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self
from urllib.parse import quote

import numpy as np
import torch
from torch import Tensor

from egolink.embed.device import best_device
from egolink.embed.embedding import Arrays, Embedding
from egolink.embed.large.learner import LOG_SHARPNESS
from egolink.embed.large.scoring import score_in_chunks
from egolink.embed.models.catalogue import make_model
from egolink.embed.sampling import Integers
from egolink.embed.settings import RDF2VEC, Training
from egolink.errors import InputError
from egolink.files import read_versioned_json, write_json
from egolink.graph.terms import Term, text_of
from egolink.graph.triples import Graph

FORMAT_VERSION = 1
_DESCRIPTION = "ranker.json"
_RECIPROCAL = "urn:egolink:reciprocal:"
_QUESTIONS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Ranker:
    embedding: Embedding
    """The second half of its relations are the reciprocals of the first."""
    sharpness: float
    """The softmax of the scores times this is the model's belief about a question's answer."""

    @classmethod
    def of(cls, graph: Graph, training: Training, weights: Arrays) -> Self:
        reciprocals = [f"<{_RECIPROCAL}{quote(text_of(relation), safe='')}>" for relation in graph.relations]
        plain = Training.model_validate(training.model_dump(include=set(Training.model_fields)))
        tables = {name: array for name, array in weights.items() if name != LOG_SHARPNESS}
        sharpness = math.exp(weights[LOG_SHARPNESS].item()) if LOG_SHARPNESS in weights else 1.0
        return cls(Embedding(graph.entities, graph.relations + reciprocals, plain, tables), sharpness)

    @property
    def entities(self) -> list[Term]:
        return self.embedding.entities

    @property
    def relations(self) -> list[Term]:
        return self.embedding.relations[: len(self.embedding.relations) // 2]

    def scores(self, questions: Integers) -> Iterator[tuple[Integers, Tensor]]:
        """A `ranks.Scorer`."""
        training = self.embedding.training
        if training.model == RDF2VEC:
            return self._foretold(questions)
        return score_in_chunks(make_model(training.model, training.dimensions), self._tensors, questions)

    def _foretold(self, questions: Integers) -> Iterator[tuple[Integers, Tensor]]:
        contexts = self._tensors["context"]
        for chunk in np.array_split(np.arange(len(questions)), 1 + len(questions) // _QUESTIONS_AT_ONCE):
            yield chunk, torch.from_numpy(self.embedding.expected_contexts(questions[chunk])).to(contexts) @ contexts.T

    @cached_property
    def _tensors(self) -> dict[str, Tensor]:
        return {name: torch.from_numpy(array).to(best_device()) for name, array in self.embedding.weights.items()}

    def save(self, folder: Path) -> None:
        self.embedding.save(folder)
        write_json(folder / _DESCRIPTION, {"format_version": FORMAT_VERSION, "sharpness": self.sharpness})

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / _DESCRIPTION).is_file():
            raise InputError(f"{folder} holds no model that ranks links. `egolink train` saves one in OUT/model.")
        sharpness = read_versioned_json(folder / _DESCRIPTION, FORMAT_VERSION).get("sharpness")
        if not isinstance(sharpness, float):
            raise InputError(f"{folder / _DESCRIPTION} is damaged: it has no sharpness. Train the model again.")
        return cls(Embedding.load(folder), sharpness)
