"""Inputs and outputs at fsspec addresses: a real MinIO, a web server, and an imitation of the hub."""

import hashlib
import io
import json
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import fsspec
import polars as pl
import pytest
import yaml
from s3fs import S3FileSystem

import affectbench
from affectbench.core.errors import UserError
from affectbench.workspace import addresses
from affectbench.workspace.settings import Settings
from helpers import demo_rows, distinct_texts, files_holding, ingest_rows, rows, unique, write_csv
from servers import object_store


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def bucket(flows):
    with object_store() as variables, pytest.MonkeyPatch.context() as patch:
        for name in variables.keys() - {"AFFECTBENCH_STORE"}:
            patch.setenv(name, variables[name])
        S3FileSystem.clear_instance_cache()
        yield S3FileSystem(use_listings_cache=False)
    S3FileSystem.clear_instance_cache()


def csv_of(count, **columns):
    return (
        pl.DataFrame({"text": distinct_texts(count)}).with_columns(**columns).write_csv().encode()
    )


def test_a_pattern_follows_the_bucket_and_downloads_only_changes(flows, bucket):
    name = unique()
    pattern = f"s3://bucket/{name}/*.csv"
    bucket.pipe({f"bucket/{name}/day {day}.csv": csv_of(3) for day in (1, 2)})
    assert affectbench.ingest(pattern, language="pt")["corpus"].item() == name
    copy = addresses.copy_path(f"s3://bucket/{name}/day 1.csv")
    downloaded = copy.stat().st_mtime_ns

    bucket.pipe(f"bucket/{name}/day 3.csv", csv_of(4))
    assert flows.ingest(name).texts == 10 and copy.stat().st_mtime_ns == downloaded
    bucket.pipe(f"bucket/{name}/day 1.csv", changed := csv_of(3))
    bucket.rm(f"bucket/{name}/day 2.csv")
    assert flows.ingest(name).texts == 7 and copy.read_bytes() == changed

    bucket.pipe(f"bucket/{name}/day 4.csv", b"text\n" + b"a" * 100_001)
    with pytest.raises(UserError, match=f"s3://bucket/{name}/day 4.csv, row 2"):
        flows.ingest(name)
    with pytest.raises(UserError, match="There is no file s3://bucket/none"):
        affectbench.ingest("s3://bucket/none/*.csv", language="pt")


def test_a_listing_goes_past_its_first_page(bucket):
    bucket.pipe({f"bucket/many/{number}.csv": b"x" for number in range(1005)})
    assert len(addresses.matching("s3://bucket/many/*.csv")) == 1005


def test_a_dropped_column_leaves_no_copy(bucket):
    secret = unique("person")
    bucket.pipe(f"bucket/{secret[-8:]}.csv", csv_of(3, name=pl.lit(secret)))
    affectbench.ingest(f"s3://bucket/{secret[-8:]}.csv", language="pt", drop_columns="name")
    assert not files_holding(Settings().home / addresses.COPIES_FOLDER, secret)


def test_outputs_are_uploaded_and_replace_nothing_of_the_users(flows, bucket, tmp_path):
    corpus = ingest_rows(flows, tmp_path, demo_rows(60))
    folder = f"s3://bucket/{corpus}"
    bucket.pipe(f"{folder}/new.csv", source := csv_of(4))
    for _ in range(2):
        flows.predict(f"{folder}/new.csv", "lexicon", f"{folder}/out.csv", language="pt")
    assert len(pl.read_csv(bucket.cat(f"{folder}/out.csv"))) == 4
    with pytest.raises(UserError, match="did not write it"):
        flows.predict(corpus, "lexicon", f"{folder}/new.csv")
    assert bucket.cat(f"{folder}/new.csv") == source

    flows.export("tfidf", f"{folder}/model", trained_on=corpus)
    assert not addresses.copy_path(f"{folder}/new.csv").exists()
    shutil.rmtree(addresses.copy_path(folder))
    assert flows.predict(f"{folder}/new.csv", f"{folder}/model", f"{folder}/out.csv") == 4
    flows.report(f"{folder}/report", [corpus])
    assert corpus.encode() in bucket.cat(f"{folder}/report/report.html")

    bucket.pipe(f"{folder}/{corpus}-2.yaml", b"language: pt\nfiles: new.csv")
    assert flows.ingest(f"{folder}/{corpus}-2.yaml").texts == 4


def test_a_backup_goes_to_a_bucket_and_back(shared, workspace, bucket, flows, tmp_path):
    corpus = ingest_rows(flows, tmp_path, demo_rows(5))
    shared.run("db", "backup", address := f"s3://bucket/backups/{corpus}.dump")
    assert "exists" in shared.fail("db", "backup", address)
    workspace.run("db", "restore", address)
    assert (corpus,) in workspace.query("SELECT corpus FROM corpora")
    assert not list(workspace.home.rglob("*.dump"))


def test_wrong_keys_are_not_taken_for_a_missing_file(bucket, monkeypatch):
    monkeypatch.setitem(fsspec.config.conf, "s3", {"key": "tests", "secret": (secret := unique())})
    with pytest.raises(UserError, match="cannot be reached") as error:
        affectbench.ingest("s3://bucket/posts.csv", language="pt")
    assert secret not in str(error.value)


@pytest.mark.parametrize(
    "address",
    [
        "http://ana:hunter2@127.0.0.1:1/a.csv",
        "http://hunter2@127.0.0.1:1/a.csv",
        "http://127.0.0.1:1/a.csv?X-Amz-Signature=hunter2",
        "sftp://ana:hunter2@127.0.0.1:1/a.csv",
    ],
)
def test_an_address_with_a_secret_is_refused_before_a_run_records_it(flows, address):
    for call in (
        partial(affectbench.ingest, address, language="pt"),
        partial(affectbench.sample, "demo", 5, address),
    ):
        with pytest.raises(UserError, match="password or a token") as error:
            call()
        assert "hunter2" not in str(error.value)
    assert not rows("SELECT FROM store.runs WHERE parameters::text LIKE '%hunter2%'")


def test_a_web_server_gives_files_and_patterns_and_takes_outputs(flows, tmp_path):
    class Handler(SimpleHTTPRequestHandler):
        def do_PUT(self):
            (tmp_path / self.path[1:]).write_bytes(
                self.rfile.read(int(self.headers["Content-Length"]))
            )
            self.send_response(201)
            self.end_headers()

    for day in (1, 2):
        write_csv(tmp_path / f"day{day}.csv", [{"text": text} for text in distinct_texts(3)])
    with serving(partial(Handler, directory=tmp_path)) as url:
        for source, count in (("day1.csv", 3), ("day1.csv?raw=true", 3), ("day*.csv", 6)):
            assert affectbench.ingest(f"{url}/{source}", unique(), "pt")["texts"].item() == count
        flows.predict(f"{url}/day1.csv", "lexicon", f"{url}/out.csv", language="pt")
        assert len(pl.read_csv(tmp_path / "out.csv")) == 3
        with pytest.raises(UserError, match="There is no file"):
            affectbench.ingest(f"{url}/day3.csv", language="pt")
    with pytest.raises(UserError, match="cannot be reached"):
        affectbench.ingest(f"{url}/day1.csv", language="pt")


class Hub(BaseHTTPRequestHandler):
    """The routes of the hub's API that its file system calls, with two entries on a page."""

    files = {}

    def reply(self, status, body, **headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def entries(self):
        folders = {name.rpartition("/")[0] for name in self.files} - {""}
        listed = [{"type": "directory", "path": name, "oid": "0"} for name in sorted(folders)]
        for name, content in self.files.items():
            oid = hashlib.sha1(content).hexdigest()
            listed.append({"type": "file", "path": name, "size": len(content), "oid": oid})
        return listed

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.reply(
            200, [each for each in self.entries() if each["path"] in parse_qs(body)["paths"]]
        )

    def do_GET(self):
        url = urlsplit(self.path)
        path, query = unquote(url.path), parse_qs(url.query)
        if "/resolve/main/" in path:
            return self.reply(200, self.files[path.partition("/resolve/main/")[2]])
        if "/tree/main" not in path:
            return self.reply(200, {"id": "ana/feelings"})
        folder = path.partition("/tree/main")[2].strip("/")
        below = [
            each for each in self.entries() if each["path"].startswith(f"{folder}/".lstrip("/"))
        ]
        if not below:
            return self.reply(404, {}, **{"X-Error-Code": "EntryNotFound"})
        if query["recursive"][0].lower() != "true":
            below = [each for each in below if each["path"].rpartition("/")[0] == folder]
        start = int(query.get("cursor", [0])[0])
        following = f"http://{self.headers['Host']}{url.path}?recursive={query['recursive'][0]}&cursor={start + 2}"
        link = {"Link": f'<{following}>; rel="next"'} if start + 2 < len(below) else {}
        return self.reply(200, below[start : start + 2], **link)


def parquet_of(labels):
    pl.DataFrame({"text": distinct_texts(len(labels)), "mood": labels}).write_parquet(
        file := io.BytesIO()
    )
    return file.getvalue()


def test_a_hub_dataset_comes_with_its_splits_class_names_and_licence(flows, monkeypatch):
    names = {"1": "joy", "0": "sadness", "2": "anger"}
    features = [{"name": "mood", "dtype": {"class_label": {"names": names}}}]
    splits = [{"split": name, "path": f"en/{name}-*"} for name in ("train", "validation", "extra")]
    card = {
        "license": ["cc-by-nc-4.0"],
        "configs": [{"config_name": "en", "data_files": splits}, {"config_name": "pt"}],
        "dataset_info": [{"config_name": "en", "features": features}, {"config_name": "pt"}],
    }
    files = {f"en/train-{number}.parquet": parquet_of([0, 1]) for number in range(5)}
    files |= {"en/validation-0.parquet": parquet_of([2]), "en/extra-0.parquet": parquet_of([-1])}
    files["README.md"] = f"---\n{yaml.dump(card)}---\n# Feelings".encode()
    monkeypatch.setattr(Hub, "files", files)
    dataset = "hf://datasets/ana/feelings"
    sql = """
    SELECT split, emotion, count(*) FROM gold_labels JOIN corpus_texts USING (corpus, item_id)
    WHERE corpus = :c AND present GROUP BY 1, 2 ORDER BY 1, 2"""

    with serving(Hub) as url:
        monkeypatch.setitem(fsspec.config.conf, "hf", {"endpoint": url, "token": False})
        with pytest.raises(UserError, match=r"several subsets.*en, pt"):
            affectbench.ingest(dataset, language="en")
        affectbench.ingest(dataset, language="en", subset="en")
        expected = [("dev", "anger", 1), ("train", "joy", 5), ("train", "sadness", 5)]
        assert rows(sql, c="feelings-en") == expected
        assert flows.ingest("feelings-en").version == 1
        affectbench.ingest(f"{dataset}/en/validation-*", name := unique(), "en")
        assert rows(sql, c=name) == [(None, "anger", 1)]

        monkeypatch.setenv("AFFECTBENCH_COMMERCIAL", "1")
        with pytest.raises(UserError, match="not for commercial use"):
            affectbench.ingest(dataset, language="en", subset="en")

        del files["README.md"], files["en/extra-0.parquet"]
        affectbench.ingest(
            dataset, name := unique(), "en", label_column="mood", label_names=[*"abc"]
        )
        assert [row.split for row in rows(sql, c=name)] == ["dev", "train", "train"]
