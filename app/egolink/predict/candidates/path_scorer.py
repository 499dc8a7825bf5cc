"""Scoring a pair from its path counts and the degrees of its ends."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from egolink.graph.dictionary import Ids
from egolink.predict.candidates.graph import Scores, Step, TypedGraph
from egolink.predict.candidates.paths import SHORT, Metapath, Walks

_LESSONS = 20
_RIVALS_KEPT, _RIVALS_PER_STEP, _LINKS_PER_STEP = 128, 32, 64
_QUERIES_AT_ONCE = 64
_MOST_LINKS = 3000
_HIDDEN, _DROPOUT = 32, 0.1
_STEPS, _LEARNING_RATE, _DECAY = 300, 0.01, 0.01
_KNEE = 10
"""An input counts linearly up to about this many times its mean, and logarithmically beyond."""


class _Member(nn.Module):
    """A linear function of the first `width` inputs and, unless `linear`, a hidden layer beside it."""

    def __init__(self, width: int, *, linear: bool) -> None:
        super().__init__()
        self.width, self.terms = width, nn.ModuleList([nn.Linear(width, 1, bias=False)])
        if not linear:
            layers = nn.Dropout(_DROPOUT), nn.Linear(width, _HIDDEN), nn.SiLU(), nn.Linear(_HIDDEN, 1, bias=False)
            self.terms.append(nn.Sequential(*layers))

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.cat([term(inputs[..., : self.width]) for term in self.terms], -1).sum(-1)


class PathScorer(nn.Module):
    """The mean of a member that sees every metapath and, as long ones are many and noisy, one that sees the short."""

    scale: Tensor
    centre: Tensor
    spread: Tensor

    def __init__(self, degrees: Sequence[Step], metapaths: Sequence[Metapath], *, linear: bool = False) -> None:
        """`metapaths` has the shortest first."""
        super().__init__()
        self.degrees, self.metapaths = list(degrees), list(metapaths)
        counts = {sum(len(metapath) <= SHORT for metapath in metapaths), len(metapaths)}
        self.members = nn.ModuleList([_Member(len(degrees) + count, linear=linear) for count in sorted(counts)])
        for name in ("scale", "centre", "spread"):
            self.register_buffer(name, torch.ones(len(degrees) + len(metapaths)))

    def inputs(self, walks: Walks, queries: Ids) -> Scores:
        """(queries, candidates, degrees and then counts)"""
        graph = walks.graph
        columns = [
            graph.degrees(step) if step.start == graph.target.start else graph.degrees(step)[queries, None]
            for step in self.degrees
        ] + [walks.along(metapath).T for metapath in self.metapaths]
        shape = len(queries), len(graph.candidates)
        return np.moveaxis(np.array([np.broadcast_to(column, shape) for column in columns], np.float32), 0, -1)

    def _in_batches(self, graph: TypedGraph, queries: Ids) -> Iterator[Scores]:
        for batch in np.split(queries, range(_QUERIES_AT_ONCE, len(queries), _QUERIES_AT_ONCE)):
            yield from self.inputs(Walks(graph, batch), batch)

    def _standardised(self, inputs: Tensor) -> Tensor:
        return (_asinh(inputs / self.scale) - self.centre) / self.spread

    def _opinions(self, standardised: Tensor) -> Tensor:
        return torch.stack([member(standardised) for member in self.members])

    def forward(self, inputs: Tensor) -> Tensor:
        return self._opinions(self._standardised(inputs)).mean(0)

    @torch.no_grad()
    def scores(self, graph: TypedGraph, queries: Ids) -> Scores:
        """(candidates, queries)"""
        return np.column_stack([self(torch.from_numpy(inputs)).numpy() for inputs in self._in_batches(graph, queries)])

    def _examples(self, graph: TypedGraph, random: np.random.Generator) -> Tensor:
        """(links, 1 + rivals, inputs), all counted in a graph that lacks the link. Its own candidate comes first."""
        examples = []
        for lesson, hidden in graph.lessons(_LESSONS, random):
            links = hidden[: _MOST_LINKS // _LESSONS]
            queries = np.unique(links[:, 1])
            for query, inputs in zip(queries, self._in_batches(lesson, queries), strict=True):
                rivals = np.flatnonzero(~graph.known[:, query])
                for candidate in links[links[:, 1] == query, 0]:
                    drawn = random.choice(rivals if len(rivals) else [candidate], _RIVALS_KEPT)
                    examples.append(inputs[np.append(candidate, drawn)])
        return torch.from_numpy(np.stack(examples))

    def fit(self, graph: TypedGraph, random: np.random.Generator) -> Self:
        """Minimise the cross-entropy of picking each link's candidate among random rivals for the same query."""
        examples = self._examples(graph, random)
        means = examples.mean((0, 1))
        self.scale = torch.where(means > 0, _KNEE * means, 1)
        self.spread, self.centre = torch.std_mean(_asinh(examples / self.scale), (0, 1))
        self.spread.clamp_(min=0.1)
        examples = self._standardised(examples)
        optimiser = torch.optim.Adam(self.parameters(), _LEARNING_RATE, weight_decay=_DECAY)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _STEPS)
        for _ in range(_STEPS):
            links = torch.randint(len(examples), (_LINKS_PER_STEP, 1))
            places = torch.randint(1, 1 + _RIVALS_KEPT, (1 + _RIVALS_PER_STEP,))
            places[0] = 0
            optimiser.zero_grad()
            (-self._opinions(examples[links, places]).log_softmax(2)[..., 0].mean(1).sum()).backward()
            optimiser.step()
            schedule.step()
        return self.eval()


def _asinh(values: Tensor) -> Tensor:
    """For values that are not negative. torch.asinh is not vectorised, and takes several times as long."""
    return (values + (values * values + 1).sqrt()).log()
