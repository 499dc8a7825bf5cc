"""Running rule text on facts written as Python values, and checking proofs without the engine's help."""

import operator
from collections import Counter
from datetime import date

from egolink.datalog import engine
from egolink.datalog.parser import load_program
from egolink.datalog.program import Arithmetic, Variable
from egolink.graph.dictionary import Dictionary
from egolink.graph.terms import XSD, datatype_of, is_iri, literal, local_name, text_of

EX = "http://example/#"


def term(value):
    """A word is an IRI in ex:, and a term stays as it is."""
    if isinstance(value, str):
        return value if value[0] in '"<' else f"<{EX}{value}>"
    return literal(str(value), datatype=XSD + {int: "integer", float: "decimal", date: "date"}[type(value)])


def plain(written):
    if is_iri(written):
        return local_name(written)
    read = {XSD + "integer": int, XSD + "decimal": float, XSD + "date": date.fromisoformat}.get(datatype_of(written))
    return read(text_of(written)) if read else written


def program_of(folder, text):
    path = folder / "rules.dl"
    path.write_text(f"@prefix ex: <{EX}> . {text}", encoding="utf-8")
    return load_program(path)


def encode(facts):
    terms = Dictionary()
    encoded = {
        relation: terms.encode_rows([[term(value) for value in row] for row in rows], len(next(iter(rows))))
        for relation, rows in facts.items()
        if rows
    }
    return encoded, terms


def derive(program, facts, outputs=None, evaluate=engine.evaluate):
    encoded, terms = encode(facts)
    results = {}
    for relation, rows in evaluate(program, encoded, terms, outputs or program.defined).items():
        results[relation] = {tuple(map(plain, row)) for row in terms.decode_rows(rows)}
        assert len(results[relation]) == len(rows), f"{relation} has a fact twice"
    return results


_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "=": operator.eq, "!=": operator.ne}
_OPERATORS |= {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def check_proof(root, program, model):
    """Replay each step over plain values. `model` must come from elsewhere: it settles inputs, `not` and counts."""
    stack, seen = [root], set()
    while stack:
        proof = stack.pop()
        if proof not in seen:
            seen.add(proof)
            stack += proof.premises
            fact = tuple(map(plain, proof.arguments))
            assert fact in model[proof.relation]
            assert (proof.rule is None) == (proof.relation not in program.rules)
            if proof.rule:
                assert proof.rule in program.rules[proof.relation]
                _check_step(proof.rule, fact, proof.premises, model)


def _check_step(rule, fact, premises, model):
    keys = list(fact)
    result = keys.pop(rule.aggregate.position) if rule.aggregate else None
    is_count = rule.aggregate and rule.aggregate.function == "count"
    width, counted = len(rule.positive), Counter()
    for group in [premises[at : at + width] for at in range(0, len(premises), width)] if is_count else [premises]:
        binding = _check_body(rule, group, model)
        assert [_value(argument, binding) for argument in rule.head.arguments] == keys
        counted[tuple(_value(operand, binding) for operand in rule.yields[len(keys) :])] += 1
    if rule.aggregate:
        assert (len(counted) == counted.total() == result) if is_count else (list(counted) == [(result,)])


def _check_body(rule, premises, model):
    binding = {}
    for atom, premise in zip(rule.positive, premises, strict=True):
        assert atom.relation == premise.relation
        for argument, value in zip(atom.arguments, map(plain, premise.arguments), strict=True):
            if isinstance(argument, Variable):
                binding.setdefault(argument.name, value)
            assert _fits(argument, value, binding)
    for test in rule.comparisons:
        assert _OPERATORS[test.operator](_value(test.left, binding), _value(test.right, binding))
    for atom in rule.negative:
        for row in model[atom.relation]:
            assert not all(_fits(argument, value, binding) for argument, value in zip(atom.arguments, row, strict=True))
    return binding


def _fits(argument, value, binding):
    return argument == Variable("_") or _value(argument, binding) == value


def _value(expression, binding):
    if isinstance(expression, Arithmetic):
        return _OPERATORS[expression.operator](_value(expression.left, binding), _value(expression.right, binding))
    return binding[expression.name] if isinstance(expression, Variable) else plain(expression)
