"""Following a page of the docs as a reader would: its files are written, its commands run, its output compared.

A code block is a file if the text before it ends in "write `PATH`:", and is appended if that ends in "add to `PATH`:".
A `diff` block edits the file that is named last. In a `console` block, `...` stands for any text.
"""

import re
import shlex
from pathlib import Path

from tests.support.commands import edit, egolink

DOCS = Path(__file__).parents[2] / "docs"
_BLOCK = re.compile(r"(.*?)^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_FILE = re.compile(r"(write|add\sto|change)\s`([^`]+)`:\s*\Z", re.IGNORECASE)


def follow(page, folder):
    """Yields each section's title once its steps are done in `folder`."""
    for section in re.split(r"^## ", (DOCS / page).read_text(encoding="utf-8"), flags=re.MULTILINE):
        for prose, language, code in _BLOCK.findall(section):
            if language == "console":
                _run(code, folder)
            else:
                verb, name = _FILE.search(prose).groups()
                _save(verb.lower(), folder / name, code)
        yield section.partition("\n")[0]


def _save(verb, path, code):
    if verb == "change":
        old, new = ("\n".join(line[1:] for line in code.splitlines() if line[0] != other) for other in "+-")
        edit(path, old, new)
    else:
        before = "" if verb == "write" else path.read_text(encoding="utf-8") + "\n"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(before + code, encoding="utf-8")


def _run(session, folder):
    for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        program, *arguments = shlex.split(command, comments=True)
        assert program == "egolink"
        output = egolink(*arguments, status=2 if command.endswith("# fails") else 0, cwd=folder)
        for line in shown:
            assert re.search(".*".join(map(re.escape, line.split("..."))), output), f"{line}\nis not in\n{output}"
