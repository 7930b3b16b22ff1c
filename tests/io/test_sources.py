import gzip
import io
import random
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fastnb import read_table
from fastnb.io import database, source

TABLE = pa.table({"x": [1.5, 2.5], "y": ["a", "b"]})
CSV = b"x,y\n1.5,a\n2.5,b\n"
JSON = b'{"x": 1.5, "y": "a"}\n{"x": 2.5, "y": "b"}\n'


def saved(kind):
    if kind != "parquet":
        return {"csv": CSV, "json": JSON}[kind]
    file = io.BytesIO()
    pq.write_table(TABLE, file)
    return file.getvalue()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows forbids these names")
@pytest.mark.parametrize("kind", ["csv", "json", "parquet"])
@pytest.mark.parametrize("name", ["d/a*", "d/a?", "d/a[1]", 'y=z/it\'s "é".gz'])
def test_a_path_is_only_a_path(tmp_path, kind, name):
    path = tmp_path / name
    path.parent.mkdir()
    path.write_bytes(saved(kind))
    (path.parent / "a1").write_bytes(saved(kind).replace(b"1.5", b"9.5"))
    assert read_table(path) == TABLE


def test_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"none\.csv"):
        read_table(tmp_path / "none.csv")


@pytest.mark.parametrize("data", [CSV, JSON], ids=["csv", "json"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input(monkeypatch, data, pack):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pack(data))))
    assert read_table("-") == TABLE


@pytest.mark.parametrize("n_cut", [4, 5000])
@pytest.mark.parametrize(("header", "row"), [("x,y\n", "%r,a\n"), ("", '{"x": %r}\n')])
def test_gzip_that_is_cut_after_the_sample(header, row, n_cut):
    rng = random.Random(0)
    text = header + "".join(row % rng.random() for _ in range(50_000))
    with pytest.raises(ValueError, match="its gzip data is damaged"):
        read_table(io.BytesIO(gzip.compress(text.encode(), 1)[:-n_cut]))


def test_gzip_that_is_altered_after_the_sample():
    stored = gzip.compress(b"size,kind\n" + b"1,a\n" * 100_000 + b"7,b\n", 0)
    with pytest.raises(ValueError, match="its gzip data is damaged"):
        read_table(io.BytesIO(stored.replace(b"7,b", b"8,b")))


def test_no_temporary_file_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert read_table(io.BytesIO(CSV)) == TABLE
    with pytest.raises(ValueError, match="line 4"):
        read_table(io.BytesIO(CSV + b"1\n"))
    assert not list(tmp_path.iterdir())


def test_duckdb_installs_and_loads_no_extension(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for kind in ("csv", "json", "parquet"):
        assert read_table(io.BytesIO(saved(kind))) == TABLE
    assert not list(tmp_path.iterdir())
    with database.connection() as connection:
        for setting in ("autoinstall_known_extensions", "autoload_known_extensions"):
            found = connection.execute("SELECT current_setting(?)", [setting]).fetchall()
            assert found == [(False,)]
        query = "SELECT DISTINCT install_mode FROM duckdb_extensions() WHERE loaded"
        assert connection.execute(query).fetchall() == [("STATICALLY_LINKED",)]


@pytest.fixture
def url(monkeypatch):
    is_over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/silent":
                is_over.wait()
                return
            if self.path == "/absent":
                self.send_error(404)
                return
            body = gzip.compress(CSV) if self.path == "/my%20data.gz?v=1" else CSV
            self.send_response(200)
            self.send_header("Content-Length", str(len(body) + 6 * (self.path == "/cut")))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        is_over.set()
        server.shutdown()


@pytest.mark.parametrize("path", ["/a.csv", "/my data.gz?v=1"])
def test_a_url(url, path):
    assert read_table(url + path) == TABLE


@pytest.mark.parametrize(
    ("path", "cause"),
    [("/absent", "404"), ("/cut", "closed 6 bytes before"), ("/silent", "timed out")],
)
def test_a_failed_download(url, path, cause, monkeypatch):
    if path == "/silent":
        monkeypatch.setattr(source, "TIMEOUT", 0.05)
    with pytest.raises(ValueError, match=f"{path}: the download failed: .*{cause}"):
        read_table(url + path)
