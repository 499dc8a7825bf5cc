"""One HTML file that opens offline. A report is a template that extends `base.html` and imports `parts.html`."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from egolink.report.charts import inline_svg

REPORT_FILE = "report.html"


@dataclass(frozen=True)
class Heading:
    """What every report says about its run. The source is left out, because a file's name may name a person."""

    title: str
    run: str
    started: str
    """An ISO 8601 time."""
    seed: int
    synthetic: bool


def plural(noun: str) -> str:
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("s", "x", "ch", "sh")) else f"{noun}s"


def readable(name: str) -> str:
    return name.replace("_", " ")


def _p_value(value: float) -> str:
    return "<\N{NO-BREAK SPACE}0.001" if value < 0.001 else f"=\N{NO-BREAK SPACE}{value:.3f}"


_templates = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_templates.filters |= {"svg": inline_svg, "plural": plural, "readable": readable, "p_value": _p_value, "fixed": format}


def write_page(folder: Path, template: str, heading: Heading, **content: object) -> None:
    page = _templates.get_template(template).render(heading=heading, version=version("egolink"), **content)
    (folder / REPORT_FILE).write_text(page, encoding="utf-8")
