import functools
import hashlib
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from affectbench.core.errors import Unavailable
from affectbench.corpora.building.download import fetch
from affectbench.corpora.spec import Download

CONTENT = b"text\nhello\n"


@pytest.fixture
def download(tmp_path, monkeypatch):
    monkeypatch.setenv("AFFECTBENCH_CORPUS_DIR", str(tmp_path / "cache"))
    (tmp_path / "a.csv").write_bytes(CONTENT)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/a.csv"
        yield Download(url=url, sha256=hashlib.sha256(CONTENT).hexdigest(), file="mine/a.csv")
        server.shutdown()


def test_a_file_is_fetched_once(download, tmp_path):
    assert fetch(download).read_bytes() == CONTENT
    (tmp_path / "a.csv").unlink()
    assert fetch(download).read_bytes() == CONTENT


@pytest.mark.parametrize("fault", ["gone", "changed"])
def test_a_failed_download_names_the_address_and_the_place(download, tmp_path, fault):
    (tmp_path / "a.csv").unlink() if fault == "gone" else (tmp_path / "a.csv").write_text("other")
    with pytest.raises(Unavailable) as error:
        fetch(download)
    assert f"{download.url} and save it as {tmp_path / 'cache/mine/a.csv'}" in str(error.value)
    assert not (tmp_path / "cache/mine/a.csv").exists()


def test_an_edited_copy_is_refused_and_kept(download):
    path = fetch(download)
    path.write_text("edited")
    with pytest.raises(Unavailable, match="SHA-256 differs"):
        fetch(download)
    assert path.read_text() == "edited"
