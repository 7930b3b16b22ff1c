"""Each SQL engine, as a function from a table and a query to rows."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest


def in_duckdb(table, query):
    import duckdb

    with duckdb.connect() as database:
        return database.register("my table", table).execute(query).fetchall()


def fill(cursor, table, mark):
    types = {"double": "DOUBLE PRECISION", "bool": "BOOLEAN", "int32": "INT", "int64": "BIGINT"}
    columns = (
        '"{}" {}'.format(field.name.replace('"', '""'), types.get(str(field.type), "TEXT"))
        for field in table.schema
    )
    cursor.execute(f'CREATE TABLE "my table" ({", ".join(columns)})')
    rows = [tuple(row.values()) for row in table.to_pylist()]
    cursor.executemany(f'INSERT INTO "my table" VALUES ({", ".join([mark] * len(rows[0]))})', rows)
    return cursor


def in_sqlite(table, query):
    with closing(sqlite3.connect(":memory:")) as database:
        return fill(database.cursor(), table, "?").execute(query).fetchall()


@pytest.fixture(scope="session")
def in_postgres():
    """A private server, on a socket in a temporary folder."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=""
    )
    if not found:
        give_up = pytest.fail if os.environ.get("FASTNB_REQUIRE_ENGINES") else pytest.skip
        give_up("There is no PostgreSQL: no `initdb` on the PATH or in /usr/lib/postgresql")
    psycopg = pytest.importorskip("psycopg")
    user = "nobody" if os.geteuid() == 0 else None  # it won't run as root
    with tempfile.TemporaryDirectory() as folder:

        def call(program, *arguments):
            command = [Path(found).with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        def run(table, query):
            with closing(psycopg.connect(host=folder, user="tests", dbname="postgres")) as database:
                return fill(database.cursor(), table, "%s").execute(query).fetchall()

        if user:
            shutil.chown(folder, user)
        call("initdb", "-U", "tests", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        call("pg_ctl", "-o", f"-k {folder} -h '' -F", "-l", f"{folder}/log", "start")
        try:
            yield run
        finally:
            call("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(params=["duckdb", "postgres", "sqlite"])
def database(request):
    """The function, and its dialect."""
    if request.param == "postgres":
        return request.getfixturevalue("in_postgres"), "postgres"
    return {"duckdb": in_duckdb, "sqlite": in_sqlite}[request.param], request.param
