"""Reading a rule file, with the files that it includes, into a checked program."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken, v_args
from lark.exceptions import VisitError
from lark.visitors import Transformer_NonRecursive

from egolink.datalog.checks import check_arities, check_labels
from egolink.datalog.limits import MAX_ARGUMENTS, MAX_CONDITIONS, MAX_FILE_BYTES, MAX_FILES, MAX_RELATIONS
from egolink.datalog.program import Aggregate, Atom, Comparison, Expression, Place, Program, Rule, Variable
from egolink.datalog.safety import arithmetic, make_safe
from egolink.datalog.strata import stratify
from egolink.datalog.values import VALUE_TYPES, Kind, value_of
from egolink.errors import InputError
from egolink.files import read_text
from egolink.graph.terms import XSD, Term, iri, literal, text_of

_AGGREGATES = ("count", "min", "max")
_EXPECTED = {
    "DOT": 'a "." to end the statement',
    "COMMA": 'a ","',
    "RPAR": 'a ")"',
    "LPAR": 'a "("',
    "VARIABLE": "a variable",
    "NUMBER": "a constant",
    "NAME": "a relation's name in lower case",
    "COMPARISON": "a comparison such as = or <",
    "PREFIX": "a prefix such as ex:",
    "IRI": "an <IRI>",
    "STRING": '"quoted text"',
}


def load_program(path: Path) -> Program:
    files: list[Path] = []
    rules = list(_read_rules(path, files))
    check_arities(rules)
    check_labels(rules)
    by_relation: dict[str, list[Rule]] = {}
    for rule in rules:
        by_relation.setdefault(rule.head.relation, []).append(rule)
        if len(by_relation) > MAX_RELATIONS:
            raise rule.error(f"a program may define at most {MAX_RELATIONS:,} relations. Merge some with an argument.")
    return Program(files, by_relation, stratify(by_relation))


def _read_rules(path: Path, files: list[Path]) -> Iterator[Rule]:
    files.append(path)
    builder = _Builder(path)
    for tree in _parse(path).children:
        try:
            statement = builder.transform(tree)
        except VisitError as error:
            raise error.orig_exc from None
        if isinstance(statement, Rule):
            yield statement
        elif statement and not any(map(statement.samefile, files)):
            if len(files) == MAX_FILES:
                raise InputError(f"{path}: a program may have at most {MAX_FILES} files. Merge some.")
            yield from _read_rules(statement, files)


@cache
def _grammar() -> Lark:
    return Lark.open("grammar.lark", rel_to=__file__, parser="lalr")


def _parse(path: Path) -> Tree[Any]:
    if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than {MAX_FILE_BYTES:,} bytes. Supply facts by a query instead.")
    text = read_text(path)
    try:
        return _grammar().parse(text)
    except (UnexpectedCharacters, UnexpectedToken) as error:
        if isinstance(error, UnexpectedToken):
            found = repr(error.token[:30]) if error.token else "the end of the file"
        else:
            found = repr(error.char)
        accepted = error.interactive_parser.accepts()
        expected = " or ".join(words for terminal, words in _EXPECTED.items() if terminal in accepted)
        raise Place(path, error.line).error(f"found {found} at column {error.column}; expected {expected}.") from None


@dataclass(frozen=True)
class _Call:
    """`name(...)`, before its position says whether it is an atom or an aggregate."""

    name: Token
    arguments: tuple["Expression | _Call", ...]
    negated: bool = False


@v_args(inline=True)
class _Builder(Transformer_NonRecursive[Token, Rule | Path | None]):
    """A method for each rule of grammar.lark. Prefixes hold from their declaration to the end of their file."""

    def __init__(self, path: Path) -> None:
        super().__init__(visit_tokens=False)
        self._path = path
        self._prefixes = {"xsd": XSD}

    def prefix(self, name: Token, address: Token) -> None:
        self._prefixes[name[:-1]] = text_of(self.resource(address))

    def include(self, name: Token) -> Path:
        path = self._path.parent / self._unquote(name)
        with suppress(OSError):
            if path.is_file():
                return path
        raise self._at(name).error(f"cannot include {name}: no readable file of that name is beside it.")

    def rule(self, label: Token | None, head: _Call, *body: _Call | Comparison) -> Rule:
        if len(body) > MAX_CONDITIONS:
            raise self._at(head.name).error(f"a rule may have at most {MAX_CONDITIONS} conditions. Split it.")
        aggregates = [(at, call) for at, call in enumerate(head.arguments) if isinstance(call, _Call)]
        if len(aggregates) > 1:
            raise self._at(head.name).error("a head may have one aggregate. Give each its own relation.")
        keys = tuple(argument for argument in head.arguments if not isinstance(argument, _Call))
        calls = [condition for condition in body if isinstance(condition, _Call)]
        return make_safe(
            Rule(
                head=self._atom(_Call(head.name, keys)),
                aggregate=self._aggregate(*aggregates[0]) if aggregates else None,
                label=label and str(label),
                positive=tuple(self._atom(call) for call in calls if not call.negated),
                negative=tuple(self._atom(call) for call in calls if call.negated),
                comparisons=tuple(condition for condition in body if isinstance(condition, Comparison)),
            )
        )

    def atom(self, name: Token, *arguments: Expression | _Call) -> _Call:
        if len(arguments) > MAX_ARGUMENTS:
            raise self._at(name).error(f"a relation may have at most {MAX_ARGUMENTS} arguments. Split {name}.")
        return _Call(name, arguments)

    def negation(self, call: _Call) -> _Call:
        return _Call(call.name, call.arguments, negated=True)

    def comparison(self, left: Expression, operator: Token, right: Expression) -> Comparison:
        return Comparison(left, str(operator), right)

    def arithmetic(self, left: Expression, operator: Token, right: Expression) -> Expression:
        return arithmetic(left, str(operator), right, self._at(operator))

    def variable(self, name: Token) -> Variable:
        return Variable(str(name))

    def word(self, word: Token) -> None:
        raise self._at(word).error(
            f'{word} is neither a variable nor a constant. Write {word.capitalize()}, ex:{word} or "{word}".'
        )

    def number(self, minus: Token | None, digits: Token) -> Term:
        return self._typed((minus or "") + digits, XSD + ("decimal" if "." in digits else "integer"), digits)

    def text(self, quoted: Token, language: Token | None) -> Term:
        try:
            return literal(self._unquote(quoted), language=language and language[1:])
        except ValueError:
            raise self._at(quoted).error(f"{language} is not a language tag such as @en.") from None

    def typed(self, quoted: Token, datatype: Term) -> Term:
        return self._typed(self._unquote(quoted), text_of(datatype), quoted)

    def resource(self, token: Token) -> Term:
        prefix, _, local = token.partition(":")
        if token.type != "IRI" and prefix not in self._prefixes:
            raise self._at(token).error(f"prefix {prefix}: is not declared. Add `@prefix {prefix}: <...> .` above.")
        try:
            return iri(token[1:-1] if token.type == "IRI" else self._prefixes[prefix] + local)
        except ValueError as error:
            raise self._at(token).error(f"{token} is not an absolute IRI: {error}.") from None

    def _typed(self, text: str, datatype: str, token: Token) -> Term:
        term = literal(text, datatype=datatype)
        if datatype in VALUE_TYPES and value_of(term)[0] == Kind.TEXT:
            raise self._at(token).error(f'"{text[:30]}" is not a valid xsd:{datatype.removeprefix(XSD)}.')
        return term

    def _unquote(self, quoted: Token) -> str:
        try:
            text: str = json.loads(quoted, strict=False)
            text.encode()  # JSON lets half a surrogate pair through.
        except ValueError:
            raise self._at(quoted).error(f"{quoted} has a bad escape. Write a backslash as \\\\.") from None
        return text

    def _aggregate(self, position: int, call: _Call) -> Aggregate:
        if call.name not in _AGGREGATES:
            raise self._at(call.name).error(f"{call.name} is not an aggregate. Use {', '.join(_AGGREGATES)}.")
        if not call.arguments or (call.name != "count" and len(call.arguments) > 1):
            raise self._at(call.name).error(f"write {call.name}(X). Only count takes more than one argument.")
        return Aggregate(str(call.name), position, self._atom(call).arguments)

    def _atom(self, call: _Call) -> Atom:
        arguments = []
        for argument in call.arguments:
            if isinstance(argument, _Call):
                raise self._at(argument.name).error(
                    f"{argument.name}(...) cannot stand inside {call.name}(...). Aggregates belong in a rule's head."
                )
            arguments.append(argument)
        return Atom(str(call.name), tuple(arguments), self._at(call.name))

    def _at(self, token: Token) -> Place:
        return Place(self._path, token.line or 1)
