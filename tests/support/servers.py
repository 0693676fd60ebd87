"""Real servers from the system's packages, on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import make_url

from affectbench.workspace.processes import answers_http, free_port
from helpers import wait_for

ACCOUNT = {"user": "nobody"} if os.geteuid() == 0 else {}


@contextmanager
def _folder():
    folder = Path(tempfile.mkdtemp())
    if ACCOUNT:
        shutil.chown(folder, "nobody")
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


@contextmanager
def _running(*command, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **quiet, **options) as process:
        try:
            yield
        finally:
            process.kill()


@contextmanager
def system_postgres(only_tls=False):
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if not installed[-1]:
        pytest.skip("install PostgreSQL to test against an external server")
    programs, password, port = Path(installed[-1]).parent, secrets.token_hex(8), free_port()
    with _folder() as folder:

        def run(*command):
            subprocess.run(command, check=True, cwd=folder, capture_output=True, **ACCOUNT)

        (folder / "password").write_text(password)
        options = ["-Uadmin", "-Ascram-sha-256", "--pwfile=password", "-EUTF8", "--locale=C"]
        run(programs / "initdb", "-Ddata", "--no-sync", *options)
        if only_tls:
            keys = ["-keyout", "data/server.key", "-out", "data/server.crt"]
            run(
                "openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=db", *keys
            )
            (folder / "data/pg_hba.conf").write_text("hostssl all all 127.0.0.1/32 scram-sha-256\n")
        settings = f"-p {port} -h 127.0.0.1 -k '' -c fsync=off -c ssl={only_tls}"
        run(programs / "pg_ctl", "start", "-Ddata", "-llog", "-o", settings)
        try:
            yield f"postgresql://admin:{password}@127.0.0.1:{port}/postgres"
        finally:
            run(programs / "pg_ctl", "stop", "-Ddata", "-mimmediate")


def new_database(address):
    with psycopg.connect(address, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {(name := f'd{secrets.token_hex(4)}')}")
    return make_url(address).set(database=name).render_as_string(False)


@contextmanager
def pgbouncer(address, mode):
    if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("install PgBouncer to test a pooled connection")
    url, port = make_url(address), free_port()
    with _folder() as folder:
        (folder / "users").write_text(f'"{url.username}" "{url.password}"\n')
        (folder / "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={url.port}\n[pgbouncer]\npool_mode = {mode}\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {folder / 'users'}\n"
        )
        with _running(program, folder / "ini", **ACCOUNT):
            wait_for(lambda: _listens(port))
            yield url.set(port=port).render_as_string(False)


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def object_store():
    """Yields the variables that make it a workspace's store."""
    if not shutil.which("minio"):
        pytest.skip("install MinIO to test a remote store")
    address, key = f"127.0.0.1:{free_port()}", secrets.token_hex(12)
    own = {"MINIO_ROOT_USER": "tests", "MINIO_ROOT_PASSWORD": key}
    own |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "PATH": os.environ["PATH"]}
    with _folder() as folder:
        (folder / "data/bucket").mkdir(parents=True)
        command = ["minio", "server", "--address", address, "--certs-dir", folder, folder / "data"]
        with _running(*command, env=own | {"HOME": str(folder)}):
            wait_for(lambda: answers_http(f"http://{address}/minio/health/cluster"))
            yield {
                "AFFECTBENCH_STORE": "s3://bucket/affectbench",
                "AWS_ENDPOINT_URL": f"http://{address}",
                "AWS_ACCESS_KEY_ID": "tests",
                "AWS_SECRET_ACCESS_KEY": key,
                "AWS_EC2_METADATA_DISABLED": "true",
                "no_proxy": "127.0.0.1",
            }
