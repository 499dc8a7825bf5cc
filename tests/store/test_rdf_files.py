import gzip
import ssl

import pyoxigraph as ox
import pytest
import trustme

from egolink.errors import EgolinkError, InputError
from egolink.store import download, rdf_files
from egolink.store.download import fetch
from egolink.store.embedded import EmbeddedStore
from egolink.store.rdf_files import FORMATS, read_rdf
from tests.support.stand_in import Answer, stand_in

LINE = '<urn:a> <urn:p> "é"@fr .\n'
TRIPLE = ("<urn:a>", "<urn:p>", '"é"@fr')


def written(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("suffix", FORMATS)
def test_each_format_gives_the_same_triples(tmp_path, suffix, packed):
    graph = ox.NamedNode("urn:g") if FORMATS[suffix].supports_datasets else None
    quad = ox.Quad(ox.NamedNode("urn:a"), ox.NamedNode("http://example/p"), ox.Literal("é", language="fr"), graph)
    content = b"\xef\xbb\xbf" + ox.serialize([quad], format=FORMATS[suffix])
    path = written(tmp_path, f"data{suffix}" + ".gz" * packed, gzip.compress(content) if packed else content)
    assert list(read_rdf(path)) == [("<urn:a>", "<http://example/p>", '"é"@fr')]


def test_blank_nodes_are_their_files_own_and_keep_their_labels(tmp_path):
    first = written(tmp_path, "a.ttl", "_:x <urn:p> 1 ; <urn:q> [] .")
    store = EmbeddedStore()
    for path in (first, written(tmp_path, "b.ttl", "_:x <urn:p> 2 ."), first):
        store.load_file(path, "urn:g")
    assert len(store.select("SELECT ?s { ?s <urn:p> ?o }", ["urn:g"]).rows) == 2
    assert len(store.select("SELECT ?o { ?s <urn:p> 1 ; <urn:q> ?o }", ["urn:g"]).rows) == 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ttl", LINE * 2 + "<urn:a> <urn:p> <a b> .", "a.ttl:3: not valid Turtle"),
        ("a.nt.gz", gzip.compress(LINE.encode() + b'<urn:a> <urn:p> "\xff" .'), "a.nt.gz:2: not valid N-Triples"),
        (
            "a.rdf",
            '<RDF xmlns="http://www.w3.org/1999/02/22-rdf-syntax-ns#">\n\n</x>\n\n',
            "a.rdf:3: not valid RDF/XML",
        ),
        ("a.jsonld", '{"@context": "urn:remote", "@id": "urn:a"}', "a.jsonld:1: not valid JSON-LD"),
        ("a.ttl", "<urn:a> <urn:p> <<( <urn:a> <urn:p> 1 )>> .", "triple term"),
        ("a.ttl.gz", gzip.compress(LINE.encode())[:-9], "not a whole gzip file"),
        ("a.ttl.gz", LINE, "not a whole gzip file"),
        ("a.docx", "", "ends in .ttl"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        list(read_rdf(written(tmp_path, name, content)))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.ttl: No such file"):
        list(read_rdf(tmp_path / "gone.ttl"))


def test_the_authors_invalid_file(shared_data):
    with pytest.raises(InputError, match=r"G2\.ttl:13556: not valid Turtle"):
        list(read_rdf(shared_data / "lung_cancer" / "G2.ttl"))


def test_the_size_limit_counts_unpacked_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(rdf_files, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(InputError, match="larger than"):
        list(read_rdf(written(tmp_path, "a.nt.gz", gzip.compress(LINE.encode() * 10_000))))


def test_a_download_over_https_follows_redirects_on_its_own_host(tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    answers = {
        "/g.nt.gz?v=1": Answer(status=302, headers=[("Location", "/moved")]),
        "/moved": Answer(gzip.compress(LINE.encode()), headers=[("Content-Encoding", "gzip")]),
    }
    with stand_in(lambda request: answers[request.path], tls) as site:
        with pytest.raises(EgolinkError, match="certificate"):
            fetch(f"{site.url}/g.nt.gz?v=1", tmp_path)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(written(tmp_path, "ca.pem", authority.cert_pem.bytes())))
        assert list(read_rdf(fetch(f"{site.url}/g.nt.gz?v=1", tmp_path))) == [TRIPLE]


def test_downloads_stay_in_their_folder_and_apart(tmp_path):
    with stand_in(lambda request: Answer(request.path.encode())) as site:
        paths = [fetch(site.url + path, tmp_path) for path in ("/1/g.ttl", "/2/g.ttl", "/..%2F..%2Fg.ttl")]
    assert [path.read_text() for path in paths[:2]] == ["/1/g.ttl", "/2/g.ttl"]
    assert {path.resolve().parents[1] for path in paths} == {tmp_path}


def test_a_redirect_to_another_host_is_not_followed(tmp_path):
    with (
        stand_in(lambda _: Answer()) as other,
        stand_in(lambda _: Answer(status=302, headers=[("Location", f"{other.url}/g.ttl")])) as site,
        pytest.raises(InputError, match=f"redirects to {other.url}"),
    ):
        fetch(f"{site.url}/g.ttl", tmp_path)
    assert other.requests == []


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Answer(status=404), "HTTP 404"),
        (Answer(b"half", headers=[("Content-Length", 50)]), "broke off"),
        (Answer(b"x" * 101), "larger than"),
        (Answer(status=302, headers=[("Location", "/g.ttl")]), "more than 5 times"),
    ],
)
def test_a_failed_download_leaves_no_file_and_shows_no_secret(tmp_path, monkeypatch, answer, message):
    monkeypatch.setattr(download, "MAX_DOWNLOAD_BYTES", 100)
    with stand_in(lambda _: answer) as site, pytest.raises(EgolinkError, match=message) as caught:
        fetch(site.url.replace("//", "//me:hunter2@") + "/g.ttl?key=hunter2", tmp_path)
    assert "hunter2" not in str(caught.value)
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


def test_plain_http_is_refused_beyond_loopback(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "_open", lambda *_: pytest.fail("a request was made"))
    with pytest.raises(InputError, match="Use https"):
        fetch("http://data.invalid/g.ttl", tmp_path)
