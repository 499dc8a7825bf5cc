"""Filtered ranks (Bordes et al., 2013)."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from egolink.embed.large.questions import Answers
from egolink.embed.sampling import Integers

Scorer = Callable[[Integers], Iterator[tuple[Integers, Tensor]]]
"""Given questions, yields some of their positions and, for each, a score for every entity, which may be overwritten."""


def filtered_ranks(scorer: Scorer, links: Integers, known: Answers) -> NDArray[np.float64]:
    """The place of each link's tail among the entities that are not `known` answers. Ties get their mean place."""
    ranks = np.empty(len(links))
    for chunk, scores in scorer(links):
        tails = torch.from_numpy(links[chunk, 2:]).to(scores.device)
        own = scores.gather(1, tails)
        scores[known.to(links[chunk])] = -torch.inf
        # A rival counts 1 if it is better and 1/2 if it is level, which is (sign + 1) / 2.
        signs = scores.scatter_(1, tails, -torch.inf).sub_(own).sign_().sum(1).cpu().numpy()
        ranks[chunk] = 1 + (signs.astype(np.float64) + scores.shape[1]) / 2
    return ranks
