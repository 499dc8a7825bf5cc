import re
from pathlib import Path

import pytest

from egolink import api
from egolink.errors import InputError

PAGE = Path(__file__).parents[2] / "docs/python.md"


def test_the_documented_example_runs():
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)[1], names)
    result = names["result"]
    assert result.metrics["validated"]
    assert list(result.table("deduced")) == ["treatment", "precipitant", "effect", "impact", "object"]
    assert len(names["scored"].table("predictions")) == result.metrics["unlabelled"]


def test_paths_are_accepted_and_bad_input_raises(chain):
    assert len(api.deduce(data=chain(), out=Path("here")).table("deduced")) == 1
    with pytest.raises(InputError, match="no such file"):
        api.deduce(data=[Path("missing.ttl")])
    with pytest.raises(InputError, match="sead: no such setting"):
        api.deduce(sead=1)
