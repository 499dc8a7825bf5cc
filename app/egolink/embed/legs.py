"""Cuts training into legs: a few seconds of steps on one stack, from states to states.

A leg is a pure function, so it can run anywhere, and again if its worker is lost. Between legs, states are saved.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

from egolink.embed.batches import slots_per_batch
from egolink.embed.device import best_device, tuned_for_small_tensors
from egolink.embed.fit import Fit, State
from egolink.embed.models.catalogue import make_model
from egolink.embed.settings import FAST_MODELS, RDF2VEC
from egolink.embed.stack import Stack, stack_key

# Work is counted in numbers handled, of which one core does about a billion a second.
WORK_PER_LEG = 4_000_000_000
# On a CPU, a stack should spread Python's overhead and still fit the cache. A GPU only needs keeping busy.
_WORK_PER_STEP_ON_CPU = 3_500_000
_WORK_PER_STEP_ON_GPU = 100_000_000
_OVERHEAD_PER_STEP = 30_000
_PASSES_OVER_A_BATCH = 10
_WORK_PER_PYKEEN_STEP = 5_000_000
_WORK_PER_WALKED_TRIPLE = 50_000
# Fewer would not repay sending a large state to a worker and back.
_LEAST_STEPS_PER_LEG = 200


def work_per_step(fit: Fit) -> int:
    """A rough figure: enough to size stacks and legs, and to tell the time left."""
    if fit.training.model == RDF2VEC:
        return _WORK_PER_WALKED_TRIPLE * len(fit.graph.triples) // fit.steps_per_epoch
    if fit.training.model not in FAST_MODELS:
        return _WORK_PER_PYKEEN_STEP
    rows = {
        "entity": len(fit.graph.entities) + _PASSES_OVER_A_BATCH * slots_per_batch(fit),
        "relation": len(fit.graph.relations) * _PASSES_OVER_A_BATCH,
        "fit": 3 * _PASSES_OVER_A_BATCH,
    }
    tables = make_model(fit.training.model, fit.training.dimensions).tables
    return _OVERHEAD_PER_STEP + sum(rows[table.row_for_each] * math.prod(table.row_shape) for table in tables)


def plan_stacks(fits: Mapping[int, Fit], workers: int, *, gpu: bool) -> list[list[int]]:
    """The keys of `fits`, in stacks."""
    groups: defaultdict[Hashable, list[int]] = defaultdict(list)
    for number, fit in fits.items():
        groups[stack_key(fit)].append(number)
    budget = _WORK_PER_STEP_ON_GPU if gpu else _WORK_PER_STEP_ON_CPU
    stacks = []
    for group in groups.values():
        widest = budget // max(work_per_step(fits[number]) for number in group)
        count = math.ceil(len(group) / max(1, min(widest, len(fits) // workers)))
        stacks += [group[start::count] for start in range(count)]
    return sorted(stacks)


def leg_length(states: Sequence[State]) -> int:
    """A leg ends when any of its fits does, so no fit ever takes a step that is not its own."""
    affordable = max(_LEAST_STEPS_PER_LEG, WORK_PER_LEG // sum(work_per_step(state.fit) for state in states))
    return min(affordable, *(state.steps_left for state in states))


def run_leg(states: Sequence[State], steps: int) -> list[State]:
    if states[0].fit.training.model == RDF2VEC:
        from egolink.embed.rdf2vec import train_on_walks

        return [train_on_walks(state.fit) for state in states]
    with tuned_for_small_tensors():
        if states[0].fit.training.model not in FAST_MODELS:
            from egolink.embed.pykeen_bridge import train_by_pykeen

            return [train_by_pykeen(state.fit, best_device()) for state in states]
        stack = Stack(states, best_device())
        for _ in range(steps):
            stack.step()
        return stack.states()
