import asyncio
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from urllib.parse import urlsplit

import httpx
import pytest

from egolink.service import checking
from egolink.service.api import create_app
from egolink.service.guard import MAX_BODY_BYTES
from tests.support.commands import egolink

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def stranger(service):
    with httpx.Client(base_url=service.url, trust_env=False) as client:
        yield client


def test_health_is_open_and_gives_no_data(service, stranger):
    assert service.url.startswith("http://127.0.0.1:")
    assert stranger.get("/health").json() == {"status": "ok"}


@pytest.mark.parametrize("credentials", [None, "Bearer wrong", "Bearer", "Bearer é".encode()])
def test_all_data_needs_the_token(stranger, credentials):
    paths = stranger.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths.keys() - {"/health"} for method in paths[path]]
    assert len(routes) == 5
    for method, path in routes:
        assert paths[path][method]["security"]
        headers = {"Authorization": credentials} if credentials else {}
        assert stranger.request(method, path, headers=headers).status_code == 401


def test_about_gives_the_catalogue_and_its_date(client):
    about = client.get("/api/about").json()
    assert about["basis"]["catalogue_date"] and about["basis"]["synthetic"] and about["has_report"]
    assert about["catalogue_entries"] > 100 and about["words"]["member"] == "drug"


def test_an_unknown_drug_is_refused_with_close_matches(client):
    response = client.post("/api/check", json={"members": ["cisplatin", "warfrin"]})
    assert response.status_code == 422
    assert response.json()["unrecognised"][0]["close_matches"][0]["name"] == "warfarin"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{}", "give either"),
        ('{"members": "cisplatin"}', "body.members"),
        ('{"members": [" "]}', "body.members.0"),
        ('{"drugs": ["cisplatin"]}', "body.drugs"),
        ('{"members": ["\\ud800"]}', "body.members.0"),
        ('{"\\ud800": 1}', "body"),
        ('{"members": ["<>"]}', "is unknown"),
        ('{"entity": "http://example/#nobody"}', "no treatment with that IRI"),
        ('{"members": [', "JSON"),
        ('{"members": [' + ",".join(['"x"'] * 41) + "]}", "41 drugs, and the limit is 40"),
    ],
)
def test_bad_questions_get_a_clear_refusal(client, body, message):
    response = client.post("/api/check", content=body, headers=JSON)
    assert response.status_code == 422 and message in response.json()["detail"]


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_refused(client, chunked):
    body = b" " * (MAX_BODY_BYTES + 1)
    response = client.post("/api/check", content=iter([body]) if chunked else body, headers=JSON)
    assert response.status_code == 413 and "64 KiB" in response.json()["detail"]


def test_clients_at_once_each_get_their_own_answer(client):
    drugs = ["cisplatin", "phenytoin", "dexamethasone", "aprepitant", "clarithromycin", "fentanyl"]
    regimens = list(combinations(drugs, 4))

    def ask(regimen):
        return client.post("/api/check", json={"members": regimen}).raise_for_status().json()

    with ThreadPoolExecutor(len(regimens)) as pool:
        assert list(pool.map(ask, regimens)) == list(map(ask, regimens))


def test_nothing_that_is_asked_is_logged(service, client):
    before = service.log.read_text()
    client.post("/api/check", json={"members": ["cisplatin", "phenytoin"]})
    client.post("/api/check", json={"members": ["cisplatin", "secretinib"]})
    client.post("/api/check", json={"members": [["secretinib"]]})
    client.post("/api/members", json={"text": "secretinib"})
    client.get("/secretinib?members=cisplatin")
    assert service.log.read_text() == before


def test_a_crash_is_logged_without_the_regimen(snapshot, monkeypatch, caplog):
    def crash(_, question):
        raise ValueError(question.members)

    monkeypatch.setattr(checking, "check", crash)
    transport = httpx.ASGITransport(create_app(lambda: snapshot, "token"))
    client = httpx.AsyncClient(transport=transport, base_url="http://test", headers={"Authorization": "Bearer token"})
    response = asyncio.run(client.post("/api/check", json={"members": ["secretinib"]}))
    assert response.status_code == 500
    assert "ValueError" in caplog.text and "secretinib" not in caplog.text + response.text


def test_a_port_in_use_gives_a_clear_message(service, tmp_path):
    port = urlsplit(service.url).port
    assert f"Port {port} of 127.0.0.1 is in use" in egolink("serve", "--port", port, "--out", tmp_path, status=1)
