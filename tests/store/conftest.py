import pytest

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
