"""Two layers of GCN (Kipf and Welling, 2017), GraphSAGE (Hamilton et al., 2017) or GAT (Veličković et al., 2018)."""

import warnings
from copy import deepcopy
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GATConv, GCNConv, SAGEConv

from egolink.graph.dictionary import Ids, Rows
from egolink.predict.candidates.graph import Scores, TypedGraph
from egolink.predict.candidates.settings import NetworkSettings

_LESSONS = 4
_VALIDATION_SHARE = 0.1
_DROPOUT, _INITIAL_LENGTH, _HIGHEST_SCORE = 0.3, 0.3, 10


class Block(NamedTuple):
    """The messages of one layer. Only the entities that a score depends on receive any."""

    receivers: Tensor
    """Their places among the senders."""
    adjacency: Tensor
    """(receivers, senders), with loops, and normalised as GCN needs. The other layers ignore the weights."""


def blocks_of(graph: TypedGraph) -> tuple[Block, Block]:
    size, (heads, _, tails) = len(graph.entities), graph.edges.T
    loops = np.arange(size, dtype=np.int32)
    pairs = np.concatenate([heads, tails, loops]), np.concatenate([tails, heads, loops])
    adjacency = sparse.csr_array((np.ones(len(pairs[0]), np.float32), pairs), (size, size))
    degrees = np.diff(adjacency.indptr)
    adjacency.data = (np.repeat(degrees, degrees) * degrees[adjacency.indices].astype(np.float32)) ** -0.5
    ends = np.concatenate([graph.candidates, graph.queries])
    near = np.unique(adjacency[ends].indices)
    return _block(near, adjacency[near]), _block(np.searchsorted(near, ends), adjacency[ends][:, near])


def _block(receivers: NDArray[np.integer], matrix: sparse.csr_array) -> Block:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
        starts, senders = (torch.from_numpy(part).long() for part in (matrix.indptr, matrix.indices))
        weights = torch.from_numpy(matrix.data).float()
        adjacency = torch.sparse_csr_tensor(starts, senders, weights, matrix.shape, check_invariants=False)
    return Block(torch.from_numpy(receivers).long(), adjacency)


class Network(nn.Module):
    """Each entity has a learnt input embedding. A pair's score is a multiple of the cosine of its ends' outputs."""

    def __init__(self, entities: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.settings, self.best_epoch, width = settings, 0, settings.dimensions
        self.embeddings = nn.Parameter(torch.randn(entities, width) * _INITIAL_LENGTH / width**0.5)
        layer = {
            "GCN": lambda: GCNConv(width, width, normalize=False),
            "GraphSAGE": lambda: SAGEConv(width, width),
            "GAT": lambda: GATConv(width, width, add_self_loops=False),
        }[settings.model]
        self.layers = nn.ModuleList([layer(), layer()])

    def forward(self, graph: TypedGraph, blocks: tuple[Block, Block], queries: Ids) -> Tensor:
        """(candidates, queries)"""
        hidden = functional.elu(_pass(self.layers[0], self.embeddings, blocks[0]))
        outputs = _pass(self.layers[1], functional.dropout(hidden, _DROPOUT, self.training), blocks[1])
        outputs = functional.normalize(outputs + hidden[blocks[1].receivers])
        candidates = len(graph.candidates)
        return _HIGHEST_SCORE * outputs[:candidates] @ outputs[candidates + queries].T

    @torch.no_grad()
    def scores(self, graph: TypedGraph, queries: Ids) -> Scores:
        return self(graph, blocks_of(graph), queries).numpy()

    def _contests(self, graph: TypedGraph, blocks: tuple[Block, Block], links: Rows) -> Tensor:
        """(candidates, links): by how much each rival outscores each link's own candidate."""
        scores = self(graph, blocks, links[:, 1])
        own = links[:, 0], np.arange(len(links))
        other_links = graph.known[:, links[:, 1]]
        other_links[own] = False
        return (scores - scores[own]).masked_fill(torch.from_numpy(other_links), -torch.inf)

    def fit(self, graph: TypedGraph, random: np.random.Generator) -> Self:
        """An epoch is one pass over the graph, in which a share of the links carries no messages and is predicted.

        The embeddings soon learn the links by heart, so some are set aside to choose the epoch that is kept.
        """
        valid = random.permutation(graph.links)[: int(np.ceil(_VALIDATION_SHARE * len(graph.links)))]
        training = graph.hiding(valid)
        whole = blocks_of(training)
        lessons = [(blocks_of(lesson), links) for lesson, links in training.lessons(_LESSONS, random)]
        optimiser = torch.optim.Adam(self.parameters(), self.settings.learning_rate, fused=True)
        best, kept = np.inf, self.state_dict()
        for epoch in range(1, self.settings.epochs + 1):
            optimiser.zero_grad()
            self.train()._contests(graph, *lessons[epoch % len(lessons)]).logsumexp(0).mean().backward()
            optimiser.step()
            if epoch % _LESSONS and epoch < self.settings.epochs:
                continue
            with torch.no_grad():
                mean_log_rank = float((self.eval()._contests(graph, whole, valid) >= 0).sum(0).log().mean())
            if mean_log_rank < best:
                best, kept, self.best_epoch = mean_log_rank, deepcopy(self.state_dict()), epoch
            elif epoch >= self.best_epoch + self.settings.patience:
                break
        self.load_state_dict(kept)
        return self.eval()


def _pass(layer: nn.Module, senders: Tensor, block: Block) -> Tensor:
    return layer(senders if isinstance(layer, GCNConv) else (senders, senders[block.receivers]), block.adjacency)
