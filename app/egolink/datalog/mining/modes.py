"""Mode declarations: the atoms that a pattern may use, and how each reads."""

import re
from dataclasses import dataclass
from typing import Self

INPUT, OUTPUT, CONSTANT = "+", "-", "#"
PLACEHOLDER = re.compile(r"\{(.*?)\}")

_ARGUMENT = r"\s*([-+#])\s*(\w+)\s*"
_DECLARATION = re.compile(rf"\s*([a-z]\w*)\s*\({_ARGUMENT}(,{_ARGUMENT})*\)\s*", re.ASCII)


@dataclass(frozen=True, order=True)
class Mode:
    relation: str
    signs: tuple[str, ...]
    types: tuple[str, ...]
    says: str
    """What the atom says of its input. `{2}` stands for its second argument."""

    @classmethod
    def parse(cls, declaration: str, says: str = "") -> Self:
        """Raises ValueError with the cause."""
        if not (match := _DECLARATION.fullmatch(declaration)):
            raise ValueError(f"{declaration} is not a mode. Write one like owns(+person, -car) or is(+car, #colour)")
        signs, types = zip(*re.findall(_ARGUMENT, declaration), strict=True)
        if signs.count(INPUT) != 1:
            raise ValueError(f"{declaration} needs exactly one + argument. Define a rule for anything that has more")
        others = [f"{{{number}}}" for number, sign in enumerate(signs, 1) if sign != INPUT]
        says = says or " ".join([match[1].replace("_", " "), *others])
        if sorted(found[0] for found in PLACEHOLDER.finditer(says)) != sorted(others):
            raise ValueError(f"the sentence of {declaration} must use {' and '.join(others) or 'no {argument}'}, once")
        return cls(match[1], signs, types, says)

    @property
    def input(self) -> int:
        return self.signs.index(INPUT)

    def positions(self, sign: str) -> list[int]:
        return [position for position, own in enumerate(self.signs) if own == sign]

    def __str__(self) -> str:
        return f"{self.relation}({', '.join(map(''.join, zip(self.signs, self.types, strict=True)))})"
