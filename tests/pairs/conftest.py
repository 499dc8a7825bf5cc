import shutil

import pytest

from egolink.demo.ddi import generate
from egolink.graph.terms import local_name
from egolink.project.folders import SHIPPED
from egolink.project.model import Project


class Site:
    """A quick copy of the project, and a small generated catalogue as tables."""

    def __init__(self, folder):
        self.folder, self.project, self.out = folder, folder / "ddi", folder / "out"
        shutil.copytree(SHIPPED / "ddi", self.project)
        self.append("egolink.toml", "[predictor]\nfolds = 4\nscored_folds = 1\n")
        rows = [tuple(map(local_name, triple)) for triple in generate(drugs=80)[1:]]
        self.pairs = [(one, other) for one, relation, other in rows if relation == "interacts_with"]
        self.kg = [row for row in rows if row[1] not in ("interacts_with", "type")]

    def append(self, name, text):
        with (self.project / name).open("a") as file:
            file.write(text)

    def open(self, tables=None, **options):
        """The project, and options that read `tables` in place of the generated ones."""
        tables = {"pairs": [("drug1", "drug2"), *self.pairs], "kg": self.kg} | (tables or {})
        data = []
        for name, rows in tables.items():
            if rows:
                (path := self.folder / f"{name}.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
                data.append(f"{name}={path}")
        project = Project.load(self.project)
        return project, project.options(data=data, out=self.out, **options)


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)
