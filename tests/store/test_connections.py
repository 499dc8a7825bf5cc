import base64
import logging
import ssl
import traceback
from urllib.parse import quote_plus

import pyoxigraph as ox
import pytest
import trustme
from pydantic import ValidationError

from egolink.errors import EgolinkError, InputError
from egolink.store import transport
from egolink.store.diagnose import diagnose
from egolink.store.endpoint import BATCH_BYTES, EndpointStore
from egolink.store.extract import require_triples
from egolink.store.settings import Connection
from tests.support.servers import PASSWORDS, free_port
from tests.support.stand_in import Answer, results, stand_in

pytestmark = pytest.mark.usefixtures("no_waiting")

SECRET = "hunter2"
TRIPLE = ("<urn:a>", "<urn:p>", "<urn:b>")


def working(request):
    return results(ox.Store(), request.query) if request.query else Answer(status=204)


def read(connection):
    return EndpointStore(connection).select('SELECT ?x { BIND ("ok" AS ?x) }', ["urn:g"]).rows


def test_queries_and_updates_have_their_own_url_and_account():
    with stand_in(working) as site:
        reader_url = site.url.replace("//", "//reader:p%40ss@") + "/query"
        connection = Connection(
            url=reader_url, update_url=f"{site.url}/update", auth="basic", update_user="writer", update_password="é"
        )
        read(connection)
        EndpointStore(connection).insert("urn:g", [TRIPLE])
    logins = {(seen.path, base64.b64decode(seen.headers["Authorization"][6:]).decode()) for seen in site.requests}
    assert logins == {("/query", "reader:p@ss"), ("/update", "writer:é")}
    assert "ss" not in connection.url


def test_a_bearer_token_serves_for_updates_too():
    with stand_in(working) as site:
        EndpointStore(Connection(url=site.url, update_url=site.url, auth="bearer", token=SECRET)).update("CLEAR ALL")
    assert site.requests[0].headers["Authorization"] == f"Bearer {SECRET}"


def test_requests_are_forms_with_no_timeout_and_ignore_proxy_variables(monkeypatch):
    with stand_in(working) as site, stand_in(working) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        read(Connection(url=site.url))
    assert proxy.requests == []
    assert {tuple(seen.form) for seen in site.requests} == {("query", "default-graph-uri")}


@pytest.mark.parametrize(
    "settings",
    [
        {"url": f"me:{SECRET}@host/sparql"},
        {"url": f"https://me:{SECRET}/x@host/sparql"},
        {"url": f"https://me:123/{SECRET}@host/sparql"},
        {"url": f"https://me:[{SECRET}]@host/sparql"},
        {"url": "https://host", "password": SECRET},
        {"url": "https://host", "token": SECRET},
        {"url": "https://host", "auth": "bearer", "token": f"{SECRET}\nX: y"},
    ],
)
def test_bad_settings_are_refused_without_their_secrets(settings):
    with pytest.raises(ValidationError) as caught:
        Connection(**settings)
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Answer(f"bad key {SECRET}\nsecond line".encode(), 400), r"HTTP 400: bad key \*\*\*\.$"),
        (Answer(status=401), 'refused the login of "me"'),
        (Answer(status=404), "not a SPARQL endpoint"),
        (Answer(b"<html>Log in</html>"), "not a web page"),
        (Answer(b'{"results": {"bindings": ['), "whole SPARQL results"),
        (Answer(b"<html>", 503), r"HTTP 503\.$"),
        (None, "Cannot reach"),
    ],
)
def test_failures_are_short_and_hold_no_secret(answer, message, caplog):
    caplog.set_level(logging.DEBUG, "egolink")
    with stand_in(lambda _: answer) as site, pytest.raises(EgolinkError, match=message) as caught:
        connection = Connection(url=site.url.replace("//", f"//me:{SECRET}@") + f"/?key={SECRET}", auth="basic")
        read(connection)
    assert SECRET not in "".join(traceback.format_exception(caught.value)) + caplog.text + repr(connection)


def test_an_unreachable_endpoint_fails_at_once(caplog):
    caplog.set_level(logging.INFO)
    with pytest.raises(EgolinkError, match=r"^Cannot reach http://127.0.0.1:\d+/sparql: connection refused\. Check"):
        read(Connection(url=f"http://127.0.0.1:{free_port()}/sparql"))
    assert "Trying again" not in caplog.text


def test_passing_faults_are_retried():
    faults = [Answer(status=503), None, Answer(b"Virtuoso 40001 Error SR172: Transaction deadlocked", 500)]
    with stand_in(lambda request: faults.pop(0) if faults else working(request)) as site:
        assert read(Connection(url=site.url)) == [('"ok"',)]


def test_only_a_state_other_than_success_marks_a_partial_result():
    def with_state(state):
        return stand_in(lambda request: working(request)._replace(headers=[("X-SQL-State", state)]))

    with with_state("00000") as site:
        assert read(Connection(url=site.url)) == [('"ok"',)]
    with with_state("S1TAT") as site, pytest.raises(EgolinkError, match="partial result"):
        read(Connection(url=site.url))


@pytest.mark.parametrize("text", ["", "%25 %+&=%", "é中😀", "".join(map(chr, range(600)))], ids=len)
def test_forms_are_encoded_as_the_standard_library_encodes_them(text):
    assert transport._escape(text) == quote_plus(text).encode()


def test_a_redirect_is_not_followed():
    with (
        stand_in(working) as other,
        stand_in(lambda _: Answer(status=307, headers=[("Location", other.url)])) as site,
        pytest.raises(EgolinkError, match=f"redirects to {other.url}"),
    ):
        read(Connection(url=site.url, auth="bearer", token=SECRET))
    assert other.requests == []


def test_a_private_ca_and_a_client_certificate(tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(tls)
    tls.verify_mode = ssl.CERT_REQUIRED
    client = authority.issue_cert("egolink.invalid")
    files = {name: tmp_path / f"{name}.pem" for name in ("ca_file", "client_cert", "client_key")}
    for path, pem in zip(
        files.values(), (authority.cert_pem, client.cert_chain_pems[0], client.private_key_pem), strict=True
    ):
        pem.write_to_path(path)
    with stand_in(working, tls) as site:
        assert read(Connection(url=site.url, **files)) == [('"ok"',)]
        with pytest.raises(EgolinkError, match="Set ca_file"):
            read(Connection(url=site.url))
        with pytest.raises(EgolinkError, match="client_cert"):
            read(Connection(url=site.url, ca_file=files["ca_file"]))
        with pytest.raises(InputError, match=r"gone\.pem: no such file"):
            read(Connection(url=site.url, ca_file=tmp_path / "gone.pem"))


def test_an_update_is_never_sent_as_a_query():
    with stand_in(working) as site:
        store = EndpointStore(Connection(url=site.url))
        for call in (store.select, store.construct):
            with pytest.raises(InputError, match="found CLEAR"):
                call("CLEAR DEFAULT", ["urn:g"])
        with pytest.raises(InputError, match="--update-endpoint"):
            store.insert("urn:g", [TRIPLE])
        with pytest.raises(InputError, match="never both"):
            store.select("SELECT ?s { ?s ?p ?o }", ["default", "urn:g"])
    assert site.requests == []


def test_inserts_shrink_to_what_a_proxy_lets_through():
    def limited(request):
        return Answer(status=413 if len(request.form["update"][0]) > 1000 else 204)

    with stand_in(limited) as site:
        store = EndpointStore(Connection(url=site.url, update_url=site.url))
        store.insert("urn:g", [(f"<urn:s:{number}>", "<urn:p>", "<urn:o>") for number in range(100)])
        accepted = [seen.form["update"][0] for seen in site.requests if limited(seen).status == 204]
        assert sum(update.count("<urn:p>") for update in accepted) == 100
        with pytest.raises(EgolinkError, match="HTTP 413"):
            store.insert("urn:g", [("<urn:s>", "<urn:p>", f'"{"x" * 1000}"')])


def test_inserts_are_batched_by_count_and_by_bytes(server):
    store = EndpointStore(server.connection())
    many = [(f"<urn:s:{number}>", "<urn:p>", '"é 😀 \\" \\\\u0041 \\n } ;"') for number in range(5_100)]
    long = [(f"<urn:s:{number}>", "<urn:q>", f'"{"%" * (BATCH_BYTES // 2)}"') for number in range(44)]
    store.insert("urn:test:batches", many + long)
    assert set(store.construct("CONSTRUCT WHERE { ?s <urn:p> ?o }", ["urn:test:batches"])) == set(many)
    assert len(store.select("SELECT ?s { ?s <urn:q> ?o }", ["urn:test:batches"]).rows) == len(long)
    with pytest.raises(InputError, match="blank node"):
        store.insert("urn:test:batches", [("_:b", "<urn:p>", "<urn:o>")])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"password": "wrong"}, 'refused the login of "reader"'),
        ({"auth": "basic"}, 'auth = "digest"'),
        ({"user": None, "password": None}, "needs a login"),
    ],
)
def test_virtuoso_logins(virtuoso, changes, message):
    (finding,) = diagnose(EndpointStore(virtuoso.connection(**changes)), ["urn:g"], [])
    assert (finding.topic, finding.ok) == ("login", False)
    assert message in finding.text


def test_virtuosos_anonymous_endpoint_is_recognised(virtuoso, caplog):
    virtuoso.load("urn:test:closed", "<urn:a> <urn:p> <urn:b> .")
    store = EndpointStore(virtuoso.connection(url=virtuoso.anonymous_url, update_url=virtuoso.anonymous_url))
    with pytest.raises(InputError, match="that the account may read it"):
        require_triples(store, ["urn:test:closed"])
    assert "/sparql-auth" in caplog.text
    assert not diagnose(store, [], [])[0].ok
    with pytest.raises(EgolinkError, match="/sparql-auth"):
        store.insert("urn:test:closed", [TRIPLE])


def test_a_refused_update_does_not_quote_its_data(virtuoso):
    store = EndpointStore(virtuoso.connection(update_user="reader", update_password=PASSWORDS["reader"]))
    with pytest.raises(EgolinkError, match=r"lacks the right|permission") as caught:
        store.insert("urn:test:closed", [("<urn:patient:7>", "<urn:p>", "<urn:b>")])
    assert "patient" not in str(caught.value)


def test_diagnosis_covers_login_cap_graphs_and_queries(server, query_file):
    server.load("urn:test:diagnosis", "<urn:x:a> <urn:x:p> <urn:x:b>, <urn:x:c> .")
    queries = [query_file(f"CONSTRUCT {{ ?s rel:{name} ?o }} {{ ?s :{name} ?o }}") for name in "pqr"]
    findings = diagnose(
        EndpointStore(server.connection()), ["urn:test:diagnosis", "urn:test:misspelt"], queries, required={"p", "q"}
    )
    assert [finding.ok for finding in findings] == [True, True, True, False, True, False, True]
    assert ("cut at 500 rows" if "auth" in server.url else "None below") in findings[1].text
    assert [findings[2].text, findings[4].text] == ["2 triples in <urn:test:diagnosis>.", "2 p facts."]
    assert findings[6].text == "0 r facts. The source has no :r."
