"""Each SQL engine, as a function from a table, a query and any columns' SQL types to rows."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

POSTGRES_TYPES = """
CREATE EXTENSION citext;
CREATE TYPE country AS ENUM ('us', 'US', 'fr', 'us ');
CREATE DOMAIN reading AS REAL;
"""


def in_duckdb(table, query, **types):
    import duckdb

    with duckdb.connect(config={"threads": 1}) as database:
        if types:
            return fill(database, table, "?", types).execute(query).fetchall()
        return database.register("my table", table).execute(query).fetchall()


def fill(cursor, table, mark, types):
    usual = {"double": "DOUBLE PRECISION", "bool": "BOOLEAN", "int32": "INT", "int64": "BIGINT"}
    types = {field.name: usual.get(str(field.type), "TEXT") for field in table.schema} | types
    columns = ('"{}" {}'.format(name.replace('"', '""'), kind) for name, kind in types.items())
    cursor.execute(f'CREATE TABLE "my table" ({", ".join(columns)})')
    rows = [tuple(row.values()) for row in table.to_pylist()]
    cursor.executemany(f'INSERT INTO "my table" VALUES ({", ".join([mark] * len(rows[0]))})', rows)
    return cursor


def in_sqlite(table, query, **types):
    with closing(sqlite3.connect(":memory:")) as database:
        return fill(database.cursor(), table, "?", types).execute(query).fetchall()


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

        def connect():
            return psycopg.connect(host=folder, user="tests", dbname="postgres")

        def run(table, query, **types):
            with closing(connect()) as database:  # which commits nothing
                return fill(database.cursor(), table, "%s", types).execute(query).fetchall()

        if user:
            shutil.chown(folder, user)
        call("initdb", "-U", "tests", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        call("pg_ctl", "-o", f"-k {folder} -h '' -F", "-l", f"{folder}/log", "start")
        try:
            with connect() as database:
                database.execute(POSTGRES_TYPES)
            yield run
        finally:
            call("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(params=["duckdb", "postgres", "sqlite"])
def database(request):
    """The function, and its dialect."""
    if request.param == "postgres":
        return request.getfixturevalue("in_postgres"), "postgres"
    return {"duckdb": in_duckdb, "sqlite": in_sqlite}[request.param], request.param
