import re
from pathlib import Path

import pytest
from pydantic import BaseModel

from egolink.cli.main import egolink
from egolink.project.options import Options
from egolink.project.settings import TASKS, settings_of

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def sections(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
        for field in annotation.model_fields.values():
            yield from sections(field.annotation)
    for argument in getattr(annotation, "__args__", ()):
        yield from sections(argument)


def test_every_command_and_option_is_documented():
    page = (ROOT / "docs/commands.md").read_text()
    for name, command in egolink.commands.items():
        assert f"| `{name}" in page
        for flag in (flag for parameter in command.params for flag in parameter.opts if flag.startswith("-")):
            assert f"`{flag}" in page


def test_every_option_has_its_flag_and_variable():
    variables = {parameter.envvar for command in egolink.commands.values() for parameter in command.params}
    assert {f"EGOLINK_{name.upper()}" for name in Options.model_fields} <= variables


def test_every_setting_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    keys = {key for task in TASKS for section in sections(settings_of(task)) for key in section.model_fields}
    keys -= set(Options.model_fields)
    assert {key for key in keys if not re.search(rf"`\[?{key}\b|^{key} =", manual, re.MULTILINE)} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
