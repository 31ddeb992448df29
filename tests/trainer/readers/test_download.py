import gzip
import hashlib
import http.server
import threading

import pytest

import firth
from firth_trainer import import_vectors
from firth_trainer.importers import pretrained
from firth_trainer.readers import download
from firth_trainer.runtime.progress import ignore_progress
from tests.support.vector_files import TEXT, VECTORS, WORDS, has_vectors

CONTENT = gzip.compress(TEXT)


class FaultyHandler(http.server.BaseHTTPRequestHandler):
    """Serves `server.content`, with the next of `server.faults` applied to each request."""

    def do_GET(self):
        server = self.server
        fault = server.faults.pop(0) if server.faults else None
        start = int(self.headers.get("range", "bytes=0-")[6:-1])
        server.offsets.append(start)
        if fault == "replace":
            server.content, server.etag = server.content[::-1], '"new"'
        if fault == "ignore-range" or self.headers.get("if-range", server.etag) != server.etag:
            start = 0
        size, is_status = len(server.content), isinstance(fault, int)
        self.send_response(fault if is_status else 206 if start else 200)
        self.send_header("content-length", size - start)
        self.send_header("content-range", f"bytes {start}-{size - 1}/{size}")
        self.send_header("retry-after", 3 * (fault == 429))
        if server.etag:
            self.send_header("etag", server.etag)
        self.end_headers()
        self.wfile.write(server.content[start : start + 20 if fault == "disconnect" else None])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    with http.server.HTTPServer(("127.0.0.1", 0), FaultyHandler) as server:
        server.content, server.etag, server.offsets, server.delays = CONTENT, '"old"', [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(download, "sleep", server.delays.append)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("faults", "etag", "expected_offsets"),
    [
        ([503, "disconnect", 429, "disconnect"], '"old"', [0, 0, 20, 20, 40]),
        (["disconnect"] * 8, '"old"', list(range(0, 180, 20))),
        (["disconnect", "ignore-range"], '"old"', [0, 20]),
        (["disconnect", "replace"], '"old"', [0, 20]),
        (["disconnect", 416], '"old"', [0, 20, 0]),
        (["disconnect"], None, [0, 0]),
    ],
)
def test_download_survives_faults(server, tmp_path, faults, etag, expected_offsets):
    server.faults, server.etag = list(faults), etag
    download.download_file(server.url, tmp_path / "file", ignore_progress)
    assert (tmp_path / "file").read_bytes() == server.content
    assert server.offsets == expected_offsets
    assert (3 in server.delays) == (429 in faults)


@pytest.mark.parametrize(("status", "request_count"), [(404, 1), (503, 7)])
def test_failure_names_status_and_hides_secrets(server, tmp_path, caplog, status, request_count):
    server.faults = [status] * 10
    with pytest.raises(firth.BadFile, match=f"HTTP {status}") as error:
        import_vectors(server.url.replace("//", "//me:secret@") + "/a?key=secret", tmp_path / "m")
    assert len(server.offsets) == request_count
    assert "secret" not in str(error.value) + caplog.text


@pytest.mark.parametrize("url", ["http://", "http://[", "http://127.0.0.1:port/a"])
def test_malformed_url_is_reported(tmp_path, url):
    with pytest.raises(firth.BadFile, match="cannot download"):
        import_vectors(url, tmp_path / "m")


def test_pretrained_download_resumes_in_later_run(server, tmp_path, monkeypatch):
    name = "glove-twitter-100"
    monkeypatch.setenv("FIRTH_MIRROR", server.url)
    monkeypatch.setenv("FIRTH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setitem(pretrained.PRETRAINED_CHECKSUMS, name, hashlib.md5(CONTENT).hexdigest())
    server.faults = ["disconnect", *[503] * 6]
    with pytest.raises(firth.BadFile, match="HTTP 503"):
        import_vectors(name, tmp_path / "m")
    server.offsets.clear()
    for _ in range(2):
        assert has_vectors(import_vectors(name, tmp_path / "m", subwords="off"), WORDS, VECTORS)
    assert server.offsets == [20]
    monkeypatch.setenv("FIRTH_CACHE", str(tmp_path / "cache" / f"{name}.gz"))
    with pytest.raises(firth.BadFile, match="FIRTH_CACHE"):
        import_vectors(name, tmp_path / "m")
