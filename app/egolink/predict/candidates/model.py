"""The model that ranks candidates: a path scorer and a network, trained apart, and the graph that they read."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import nn

from egolink.embed.device import tuned_for_small_tensors
from egolink.graph.dictionary import Ids
from egolink.graph.terms import Term
from egolink.predict.candidates.graph import Scores, Step, TypedGraph
from egolink.predict.candidates.network import Network
from egolink.predict.candidates.path_scorer import PathScorer
from egolink.predict.candidates.paths import Metapath
from egolink.predict.candidates.settings import NetworkSettings
from egolink.predict.storage import load_part, save_part

_PART = "model"


@contextmanager
def seeded(seed: int) -> Iterator[np.random.Generator]:
    """Each fit starts from the seed, so it is the same whatever else the command fits."""
    with torch.random.fork_rng(devices=[]), tuned_for_small_tensors():
        torch.manual_seed(seed)
        yield np.random.default_rng(seed)


def fit_paths(graph: TypedGraph, metapaths: list[Metapath], seed: int) -> PathScorer:
    with seeded(seed) as random:
        return PathScorer([step for step in graph.steps if step.start in graph.target[::2]], metapaths).fit(
            graph, random
        )


def fit_network(graph: TypedGraph, settings: NetworkSettings, seed: int) -> Network:
    with seeded(seed) as random:
        return Network(len(graph.entities), settings).fit(graph, random)


@dataclass(frozen=True, eq=False)
class Model:
    graph: TypedGraph
    network: Network
    paths: PathScorer | None

    @property
    def network_weight(self) -> float:
        return self.network.settings.weight if self.paths else 1

    def scores(self, queries: Ids | None = None) -> Scores:
        """(candidates, queries). Scores order one query's candidates; they do not compare across queries."""
        asked = np.arange(len(self.graph.queries), dtype=np.int32) if queries is None else queries
        scores = self.network_weight * self.network.scores(self.graph, asked)
        return scores + self.paths.scores(self.graph, asked) if self.paths else scores

    def on(self, graph: TypedGraph) -> "Model":
        """The same weights, reading another graph. An entity that is new has an embedding of zeros."""
        if graph.entities is self.graph.entities:
            return Model(graph, self.network, self.paths)
        row_of = {entity: row for row, entity in enumerate(self.graph.entities)}
        padded = nn.functional.pad(self.network.embeddings.detach(), (0, 0, 0, 1))
        embeddings = padded[[row_of.get(entity, -1) for entity in graph.entities]]
        network = Network(len(graph.entities), self.network.settings)
        network.load_state_dict(self.network.state_dict() | {"embeddings": embeddings})
        return Model(graph, network.eval(), self.paths)

    def _weights(self) -> nn.Module:
        return nn.ModuleDict({"network": self.network} | ({"paths": self.paths} if self.paths else {}))

    def save(self, folder: Path, names: Mapping[Term, str]) -> None:
        graph = self.graph
        description = {
            "settings": self.network.settings.model_dump(),
            "target": graph.target,
            "inputs": self.paths and {"degrees": self.paths.degrees, "metapaths": self.paths.metapaths},
            "relations": graph.relations,
            "entities": graph.entities,
            "members": {kind: members.tolist() for kind, members in graph.members.items()},
            "names": {entity: names[entity] for entity in graph.entities if entity in names},
        }
        weights = {key: tensor.numpy() for key, tensor in self._weights().state_dict().items()}
        save_part(folder, _PART, description, weights | {"edges": graph.edges})

    @classmethod
    def load(cls, folder: Path) -> tuple[Self, dict[Term, str]]:
        """The model, and the display names of its entities."""
        part = load_part(folder, _PART)
        members = {kind: np.array(listed, np.int32) for kind, listed in part["members"].items()}
        graph = TypedGraph(part["entities"], part["relations"], members, part["edges"], Step(*part["target"]))
        paths = None
        if inputs := part["inputs"]:
            metapaths = [tuple(map(Step._make, steps)) for steps in inputs["metapaths"]]
            paths = PathScorer(list(map(Step._make, inputs["degrees"])), metapaths)
        model = cls(graph, Network(len(graph.entities), NetworkSettings(**part["settings"])), paths)
        weights = model._weights().eval()
        weights.load_state_dict({key: torch.from_numpy(part[key]) for key in weights.state_dict()})
        return model, part["names"]
