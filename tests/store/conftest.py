import pytest

from egolink.store import paging, transport
from egolink.store.queries import QueryFile
from tests.support import servers


@pytest.fixture(scope="session")
def virtuoso():
    """Shared by many tests, so each uses graphs of its own and leaves the server running."""
    with servers.virtuoso(row_cap=500) as server:
        yield server


@pytest.fixture(scope="session")
def oxigraph():
    with servers.oxigraph_server() as server:
        yield server


@pytest.fixture(scope="session", params=["virtuoso", "oxigraph"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def query_file(tmp_path):
    """Loads a query whose own text starts at line 5, below two header lines and two prefixes."""

    def load(body, role="facts", relation=None):
        path = tmp_path / "query.rq"
        second = f"#+ relation: {relation}" if relation else "#+ summary: A test."
        path.write_text(f"#+ role: {role}\n{second}\nPREFIX : <urn:x:>\nPREFIX rel: <urn:egolink:rel:>\n{body}")
        return QueryFile.load(path)

    return load


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr(transport, "BACK_OFF_SECONDS", (0, 0, 0))
    monkeypatch.setattr(paging, "PAUSES_AFTER_CHANGE", (0, 0))
