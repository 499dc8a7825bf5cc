"""Links as questions (head, relation, ?) and their answers.

Each relation has a reciprocal, with a row of its own after those of all relations. So (?, relation, tail) is asked as
(tail, reciprocal, ?), and a model only ever has to find tails (Lacroix et al., 2018).
"""

import numpy as np

from egolink.embed.sampling import Integers
from egolink.graph.dictionary import Rows


def both_ways(links: Rows, relations: int) -> Integers:
    """The links, and then each of them backwards under its reciprocal."""
    return np.concatenate([links, links[:, ::-1] + [0, relations, 0]], dtype=np.int64)


class Answers:
    """The distinct questions of some links, and the tails that answer each."""

    def __init__(self, links: Integers) -> None:
        self.links = links[np.lexsort((links[:, 2], links[:, 1], links[:, 0]))]
        self._keys = _keys(self.links)
        _, firsts, self.counts = np.unique(self._keys, return_index=True, return_counts=True)
        self.questions = self.links[firsts, :2]

    def to(self, questions: Integers) -> tuple[Integers, Integers]:
        """For each answer to one of `questions`: that question's position, and the tail."""
        starts, ends = (np.searchsorted(self._keys, _keys(questions), side) for side in ("left", "right"))
        positions, offsets = spread(ends - starts)
        return positions, self.links[starts[positions] + offsets, 2]


def spread(sizes: Integers) -> tuple[Integers, Integers]:
    """For each member of groups of these sizes: its group, and its place in the group."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    return groups, np.arange(len(groups)) - (sizes.cumsum() - sizes)[groups]


def _keys(questions: Integers) -> Integers:
    return questions[:, 0] << 32 | questions[:, 1]
