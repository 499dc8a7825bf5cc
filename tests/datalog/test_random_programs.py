"""Random programs give the same facts here as in clingo and pyDatalog, and each fact has a valid proof."""

from collections import defaultdict

import clingo
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from egolink.datalog import pydatalog
from egolink.datalog.proofs import Prover
from tests.support.datalog import check_proof, derive, encode, program_of, term

INPUTS = {"node": 1, "edge": 2, "triple": 3}
NUMBERS = range(4)
QUICK = settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])


def call(relation, arguments):
    return f"{relation}({', '.join(map(str, arguments))})"


def random_body(random, readable, negatable, calculates):
    atoms, bound = [], set()
    for _ in range(random.randint(1, 3)):
        relation = random.choice(sorted(readable))
        arguments = random.choices([*"XYZW", "_", 1], weights=[4, 4, 3, 1, 1, 1], k=readable[relation])
        atoms.append(call(relation, arguments))
        bound |= set(arguments) & set("XYZW")
    known = [*sorted(bound) * 3, random.choice(NUMBERS)]
    if calculates and random.random() < 0.3:
        atoms.append(f"N = {random.choice(known)} {random.choice('+-*')} {random.choice(known)}, N > -3, N < 7")
        known += ["N"] * 4
    if random.random() < 0.4:
        atoms.append(
            f"{random.choice(known)} {random.choice(['=', '!=', '<', '<=', '>', '>='])} {random.choice(known)}"
        )
    if random.random() < 0.4:
        relation = random.choice(sorted(negatable))
        atoms.append("not " + call(relation, random.choices([*known, "_"], k=negatable[relation])))
    random.shuffle(atoms)
    return ", ".join(atoms), known


def random_program(random, calculates):
    """Layers of two relations that may read each other, and negate or aggregate what lies below. In both syntaxes."""
    ours, theirs, below = [], [], dict(INPUTS)
    for layer in range(random.randint(1, 3)):
        arities = {f"{letter}{layer}": random.choice([0, 1, 2, 2, 2, 3]) for letter in "pq"}
        for relation, arity in arities.items():
            for number in range(random.randint(1, 3)):
                body, known = random_body(random, below | arities if number else below, below, calculates)
                ours.append(f"{call(relation, random.choices(known, k=arity))} :- {body}.")
                theirs.append(ours[-1])
            if random.random() < 0.2:
                ours.append(call(relation, random.choices(NUMBERS, k=arity)) + ".")
                theirs.append(ours[-1])
        below |= arities
        if calculates and random.random() < 0.6:
            body, known = random_body(random, below, below, calculates)
            function, (key, operand) = random.choice(["count", "min", "max"]), random.choices(known, k=2)
            ours.append(f"a{layer}({key}, {function}({operand})) :- {body}.")
            theirs.append(f"h{layer}({key}, {operand}) :- {body}.")
            theirs.append(f"a{layer}(K, R) :- h{layer}(K, _), R = #{function} {{ V : h{layer}(K, V) }}.")
            below[f"a{layer}"] = 2
    facts = {
        relation: {tuple(random.choices(NUMBERS, k=arity)) for _ in range(random.choice([0, 3, 5, 8, 8]))}
        for relation, arity in INPUTS.items()
    }
    return "\n".join(ours), "\n".join(theirs), facts


def solve_with_clingo(text, facts):
    control = clingo.Control(["--warn=none"])
    control.add(text + "".join(f"{call(relation, row)}." for relation, rows in facts.items() for row in rows))
    control.ground()
    model = defaultdict(set)
    with control.solve(yield_=True) as answers:
        for atom in next(iter(answers)).symbols(atoms=True):
            model[atom.name].add(tuple(argument.number for argument in atom.arguments))
    return model


@settings(QUICK, max_examples=150)
@given(random=st.randoms(use_true_random=True))
def test_clingo_agrees_and_every_proof_checks(tmp_path, random):
    ours, theirs, facts = random_program(random, calculates=True)
    program, model = program_of(tmp_path, ours), solve_with_clingo(theirs, facts)
    assert derive(program, facts) == {relation: model[relation] for relation in program.defined}, ours
    prover = Prover(program, *encode(facts))
    for relation in program.defined:
        for row in model[relation]:
            check_proof(prover.prove(relation, [term(value) for value in row]), program, model)


@settings(QUICK, max_examples=60)
@given(random=st.randoms(use_true_random=True))
def test_pydatalog_agrees(tmp_path, random):
    text, _, facts = random_program(random, calculates=False)
    program = program_of(tmp_path, text)
    assert derive(program, facts, evaluate=pydatalog.evaluate) == derive(program, facts), text


@settings(QUICK, max_examples=30)
@given(edges=st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(0, 9)), min_size=1, max_size=15))
def test_min_in_recursion_gives_the_distances_of_floyd_and_warshall(tmp_path, edges):
    distance = {}
    for start, end, length in sorted(edges, reverse=True):
        distance[start, end] = length
    for via in range(6):
        for start, end in [(a, b) for a in range(6) for b in range(6) if (a, via) in distance and (via, b) in distance]:
            distance[start, end] = min(distance.get((start, end), 99), distance[start, via] + distance[via, end])
    model = {"edge": edges, "far": {(start, length, end) for (start, end), length in distance.items()}}
    for step in ("edge(Y, Z, M)", "far(Y, M, Z)"):
        text = f"far(X, min(N), Y) :- edge(X, Y, N). far(X, min(N + M), Z) :- far(X, N, Y), {step}."
        program = program_of(tmp_path, text)
        prover = Prover(program, *encode({"edge": edges}))
        assert derive(program, {"edge": edges})["far"] == model["far"]
        for proof in prover.prove_all("far", prover.evaluation.facts(["far"])["far"]):
            check_proof(proof, program, model)
