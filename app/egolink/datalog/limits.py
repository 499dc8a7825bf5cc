"""Where a rule program is stopped. docs/rules.md states each limit."""

from dataclasses import dataclass

MAX_FILE_BYTES = 1_000_000
MAX_FILES = 100
MAX_RELATIONS = 2_000
MAX_CONDITIONS = 50
MAX_ARGUMENTS = 100
MAX_OPERATORS = 50


@dataclass(frozen=True)
class Limits:
    facts: int = 50_000_000
    """Derived by all rules together."""
    computed_values: int = 1_000_000
    """Distinct numbers and dates."""
    rounds: int = 5_000
    """Of one recursion."""
    combinations: int = 1_000_000_000
    """Of facts, in one join of one rule."""
    recursive_calculations: int = 50_000_000
    """The same, for a recursive rule with a calculation in its head."""
    memory_megabytes: int = 4_000
    """DuckDB's working memory."""
    proof_steps: int = 2_000_000
    """Rule applications looked at in search of one proof."""


LIMITS = Limits()
