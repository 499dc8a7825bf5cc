from contextlib import ExitStack

import pytest

from egolink.store.embedded import EmbeddedStore
from egolink.store.endpoint import EndpointStore
from egolink.store.graphs import clear
from egolink.store.layout import project_graphs
from tests.support.publications import PROJECT, SOURCE
from tests.support.servers import oxigraph_server, virtuoso

GRAPHS = [SOURCE, *project_graphs(PROJECT)]


@pytest.fixture(scope="package")
def emptied_server():
    """Starts each kind of server when it is first asked for."""
    starters = {"virtuoso": lambda: virtuoso(writable_graphs=GRAPHS), "oxigraph": oxigraph_server}
    running = {}
    with ExitStack() as stack:

        def emptied(name):
            if name not in running:
                running[name] = stack.enter_context(starters[name]())
            for graph in GRAPHS:
                clear(EndpointStore(running[name].connection()), graph)
            return running[name]

        yield emptied


@pytest.fixture(params=["virtuoso", "oxigraph"])
def server(request, emptied_server):
    return emptied_server(request.param)


@pytest.fixture(params=["virtuoso", "oxigraph", "embedded"])
def store(request, emptied_server):
    if request.param == "embedded":
        return EmbeddedStore()
    return EndpointStore(emptied_server(request.param).connection())
