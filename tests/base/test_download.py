import hashlib
import io
import random
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from voxage.base.download import fetch_archive
from voxage.base.errors import VoxageError

CONTENT = random.Random(0).randbytes(20_000)


def archive(*names):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as tar:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, ".."
        tar.addfile(link)
        for name in names:
            member = tarfile.TarInfo(name)
            member.size = len(CONTENT)
            tar.addfile(member, io.BytesIO(CONTENT))
    return stream.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        asked = int(self.headers.get("Range", "bytes=0-")[6:-1])
        server.starts.append(asked)
        start = asked if server.has_ranges else 0
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(server.body) - start)
        self.end_headers()
        self.wfile.write(server.body[start : server.stop])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/corpus.tar.gz"
        server.body, server.starts, server.stop, server.has_ranges = archive("c/a"), [], None, True
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def fetch(server, folder):
    return fetch_archive(server.url, hashlib.sha256(server.body).hexdigest(), folder / "corpus")


def test_a_sound_archive_with_another_checksum_is_not_unpacked(server, tmp_path):
    expected = hashlib.sha256(archive("c/b")).hexdigest()
    with pytest.raises(VoxageError, match=f"checksum is .*, not {expected}"):
        fetch_archive(server.url, expected, tmp_path / "corpus")
    assert not (tmp_path / "corpus").exists() and not (tmp_path / "corpus.tar.gz").exists()


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_broken_download_resumes_and_is_then_cached(server, tmp_path, has_ranges):
    server.stop, server.has_ranges = 5000, has_ranges
    with pytest.raises(VoxageError, match="Run again to resume"):
        fetch(server, tmp_path)
    server.stop = None
    for _ in range(2):
        assert (fetch(server, tmp_path) / "c/a").read_bytes() == CONTENT
    assert server.starts == [0, 5000]


def test_a_damaged_archive_is_fetched_afresh(server, tmp_path):
    whole = server.body
    server.body = whole[:9000] + bytes(8) + whole[9008:]
    with pytest.raises(VoxageError, match="damaged"):
        fetch(server, tmp_path)
    server.body = whole
    assert (fetch(server, tmp_path) / "c/a").read_bytes() == CONTENT


def test_nothing_is_written_outside_the_folder(server, tmp_path):
    server.body = archive("link/escaped", "../escaped")
    with pytest.raises(VoxageError, match="outside its folder"):
        fetch(server, tmp_path)
    assert not (tmp_path / "escaped").exists() and not (tmp_path / "corpus").exists()
