"""A proof as people read it. Nothing here recurses, because a proof may be thousands of steps deep."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from string import Formatter
from typing import Any

from egolink.datalog.proofs import Absence, Proof
from egolink.graph.terms import Term, literal
from egolink.graph.wording import Wording

_ANYTHING = literal("anything")


@dataclass(frozen=True, eq=False)
class Step:
    relation: str
    arguments: tuple[Term | None, ...]
    """None stands for `_`, in a negated step."""
    sentence: str
    rule: str | None = None
    """The rule's label, such as `(4)`, or else its file and line."""
    documented: bool = False
    negated: bool = False
    children: tuple["Step", ...] = field(default=(), repr=False)
    context: str = ""
    """On the top step: the columns that its sentence leaves out, each with its value."""


def tell(proof: Proof, wording: Wording) -> Step:
    """Stop at documented facts, leave out what has no sentence, and merge steps that only pass a fact on."""
    return _Teller(wording).tell(proof)


class _Teller:
    def __init__(self, wording: Wording) -> None:
        self._wording = wording
        self._documented = {relation for relation, spec in wording.relations.items() if spec.documented}
        worded = {relation for relation, spec in wording.relations.items() if spec.says}
        self._shown = worded and worded | self._documented
        """Empty in a project without sentences, where everything is shown."""
        self._steps: dict[Proof, Step] = {}

    def tell(self, root: Proof) -> Step:
        stack = [root]
        while stack:
            if untold := [premise for premise in self._premises(stack[-1]) if premise not in self._steps]:
                stack += untold
            elif (proof := stack.pop()) not in self._steps:
                self._steps[proof] = self._step(proof)
        return replace(self._steps[root], context=self._context(root))

    def _premises(self, proof: Proof) -> list[Proof]:
        """Those that may have something to show."""
        if self._is_documented(proof):
            return []
        return [premise for premise in proof.premises if premise.premises or self._is_shown(premise.relation)]

    def _is_documented(self, proof: Proof) -> bool:
        return proof.rule is None or proof.relation in self._documented

    def _is_shown(self, relation: str) -> bool:
        return not self._shown or relation in self._shown

    def _step(self, proof: Proof) -> Step:
        sentence = self._wording.sentence(proof.relation, proof.arguments)
        if proof.rule is None or self._is_documented(proof):
            return Step(proof.relation, proof.arguments, sentence, documented=True)
        source = self._passed_on(proof)
        if source and not source.documented and (source.sentence == sentence or not self._is_shown(source.relation)):
            return Step(proof.relation, proof.arguments, sentence, source.rule, children=source.children)
        children = dict.fromkeys(child for premise in self._premises(proof) for child in self._shown_for(premise))
        absences = [self._absent(absence) for absence in proof.absences if self._is_shown(absence.relation)]
        return Step(proof.relation, proof.arguments, sentence, proof.rule.citation, children=(*children, *absences))

    def _passed_on(self, proof: Proof) -> Step | None:
        """The step for the proof's only premise, if that has the same arguments."""
        if not self._shown or [premise.arguments for premise in proof.premises] != [proof.arguments]:
            return None
        return self._steps.get(proof.premises[0])

    def _shown_for(self, premise: Proof) -> tuple[Step, ...]:
        """A step without a sentence gives way to its children, so that a helper relation hides no evidence."""
        step = self._steps[premise]
        is_copy = premise.rule and not (step.documented or premise.absences or premise.rule.comparisons)
        if is_copy and (source := self._passed_on(premise)) and source.documented and self._is_shown(source.relation):
            return (source,)
        return (step,) if self._is_shown(premise.relation) else step.children

    def _absent(self, absence: Absence) -> Step:
        sentence = self._wording.sentence(absence.relation, [term or _ANYTHING for term in absence.arguments])
        return Step(absence.relation, absence.arguments, sentence, negated=True)

    def _context(self, proof: Proof) -> str:
        spec = self._wording.spec(proof.relation)
        if spec.says is None:
            return ""
        said = {placeholder for _, placeholder, _, _ in Formatter().parse(spec.says)}
        columns = zip(spec.columns, proof.arguments, strict=True)
        return ", ".join(f"{column} {self._wording.name(term)}" for column, term in columns if column not in said)


@dataclass(frozen=True)
class _Visit:
    step: Step
    depth: int
    is_last: bool
    repeated: bool
    """Its children were given earlier. Giving them again could take exponential space."""


def _walk(root: Step) -> Iterator[_Visit]:
    seen: set[Step] = set()
    stack = [(root, 0, True)]
    while stack:
        step, depth, is_last = stack.pop()
        yield _Visit(step, depth, is_last, repeated=step in seen and bool(step.children))
        if step not in seen:
            seen.add(step)
            stack += [(child, depth + 1, number == 0) for number, child in enumerate(reversed(step.children))]


def as_text(step: Step) -> str:
    lines: list[str] = []
    margins: list[str] = []
    for visit in _walk(step):
        told = visit.step
        status = "not so" if told.negated else "documented" if told.documented else "hypothesis"
        if visit.depth:
            del margins[visit.depth - 1 :]
            status = "".join(margins) + ("└─ " if visit.is_last else "├─ ") + status
            margins.append("   " if visit.is_last else "│  ")
        else:
            status = status.capitalize() + (f", in {told.context}" if told.context else "")
        reason = "    as above" if visit.repeated else f"    rule {told.rule}" if told.rule else ""
        # A name from the graph must not start a line of its own, or send control codes to a terminal.
        lines.append("".join(char if char.isprintable() else " " for char in f"{status}: {told.sentence}{reason}"))
    return "\n".join(lines)


def as_json(step: Step) -> dict[str, Any]:
    ancestors: list[dict[str, Any]] = []
    for visit in _walk(step):
        node = _fields(visit)
        del ancestors[visit.depth :]
        if ancestors:
            ancestors[-1]["children"].append(node)
        ancestors.append(node)
    return ancestors[0]


def as_json_text(step: Step) -> str:
    """`as_json` on one line. `json.dumps` alone fails on a tree a few hundred steps deep."""
    parts, open_nodes = [], 0
    for visit in _walk(step):
        if finished := open_nodes - visit.depth:
            parts.append("]}" * finished + ", ")
        parts.append(json.dumps(_fields(visit), ensure_ascii=False).removesuffix("]}"))
        open_nodes = visit.depth + 1
    return "".join(parts) + "]}" * open_nodes


def _fields(visit: _Visit) -> dict[str, Any]:
    step = visit.step
    return {
        "relation": step.relation,
        "arguments": list(step.arguments),
        "sentence": step.sentence,
        "context": step.context,
        "rule": step.rule,
        "documented": step.documented,
        "negated": step.negated,
        "repeated": visit.repeated,
        "children": [],
    }
