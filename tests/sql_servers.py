"""Real SQLite, PostgreSQL, MySQL and MariaDB databases. The servers listen on loopback."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import sqlalchemy as sa

from scripts.local_neo4j import free_port

DIALECTS = ("sqlite", "postgresql", "mysql")
"""A test runs on MariaDB too if it asks to."""
# Debian keeps the servers' programs off a user's PATH.
FOLDERS = [os.environ["PATH"], "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
# A `mysqld` on the PATH is often MariaDB's.
MYSQLD = os.environ.get("GRAPHREC_MYSQLD", "/opt/mysql/bin/mysqld")


class SqlDatabase:
    """An empty database. `url` is what a user would type, and `env` holds its password."""

    def __init__(self, dialect, url, admin_url, env):
        self.dialect, self.url, self.env = dialect, url, env
        self.password = next(iter(env.values()), None)
        self.engine = sa.create_engine(admin_url, poolclass=sa.NullPool)

    def run(self, *statements):
        """Commit the statements, and return the rows of the last. Names are quoted with "."""
        with self.engine.begin() as connection:
            if self.dialect == "mysql":
                connection.exec_driver_sql("SET sql_mode = 'ANSI_QUOTES'")
            for statement in statements:
                options = {"no_parameters": True}
                result = connection.exec_driver_sql(statement, execution_options=options)
            return list(map(tuple, result)) if result.returns_rows else []

    def store(self, **frames):
        for name, frame in frames.items():
            frame.to_sql(name, self.engine, index=False)

    def tables(self):
        return sorted(sa.inspect(self.engine).get_table_names())

    @contextmanager
    def frozen(self):
        """Its connections stay open and nothing answers, as when the network is cut."""
        main = psutil.Process(self.process.pid)
        main.suspend()
        processes = [main, *main.children()]
        try:
            _signal_all(processes, signal.SIGSTOP)
            yield processes
        finally:
            _signal_all(processes, signal.SIGCONT)

    @contextmanager
    def killed(self):
        with self.frozen() as processes:
            _signal_all(processes, signal.SIGKILL)
        self.process.wait()
        try:
            yield
        finally:
            self.start()

    def wipe(self):
        if self.dialect == "postgresql":
            self.run("DROP SCHEMA IF EXISTS graphrec_state, public CASCADE", "CREATE SCHEMA public")
        elif self.dialect == "mysql":
            self.run("DROP DATABASE shop", "CREATE DATABASE shop CHARACTER SET utf8mb4")


def _signal_all(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def program(name):
    if not (found := shutil.which(name, path=os.pathsep.join(FOLDERS))):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{name} is missing. docs/development.md says where to get it")
    return found


def new_password():
    return f"p@ss/$wörd:{secrets.token_hex(8)}"


@contextmanager
def server_folder():
    """Yield a folder, and the arguments that run a program as its owner. Servers refuse root."""
    with tempfile.TemporaryDirectory(prefix="graphrec-sql-") as name:
        owner = {"user": "nobody"} if os.geteuid() == 0 else {}
        if owner:
            shutil.chown(name, **owner)
        yield Path(name), owner | {"cwd": name}


@contextmanager
def running(command, stop_signal, database, home, as_owner):
    with ExitStack() as cleanup:
        # Without this, SIGTERM would end the tests and leave the server running.
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        cleanup.callback(signal.signal, signal.SIGTERM, previous)
        log = cleanup.enter_context((home / "log").open("w"))

        def start():
            database.process = server = cleanup.enter_context(
                subprocess.Popen(command, stdout=log, stderr=log, **as_owner)
            )
            cleanup.callback(server.send_signal, stop_signal)
            deadline = time.monotonic() + 120
            while True:
                assert server.poll() is None, (home / "log").read_text()
                assert time.monotonic() < deadline, (home / "log").read_text()
                with suppress(sa.exc.OperationalError):
                    return database.run("SELECT 1")
                time.sleep(0.1)

        database.start = start
        start()
        yield database


@contextmanager
def postgresql():
    initdb, postgres = program("initdb"), program("postgres")
    port, password = free_port(), new_password()
    with server_folder() as (home, as_owner):
        (home / "password").write_text(password, "utf-8")
        login = "--username=shop", "--pwfile=password", "--auth=scram-sha-256"
        text = "--encoding=UTF8", "--locale=C"
        command = [initdb, "data", "--no-sync", *login, *text]
        subprocess.run(command, check=True, capture_output=True, **as_owner)
        command = [postgres, "-D", "data", "-F", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        command += ["-c", "timezone=Asia/Tokyo"]
        admin = sa.URL.create("postgresql+psycopg", "shop", password, "127.0.0.1", port, "postgres")
        url = f"postgresql://shop@127.0.0.1:{port}/postgres"
        database = SqlDatabase("postgresql", url, admin, {"PGPASSWORD": password})
        with running(command, signal.SIGINT, database, home, as_owner):
            yield database


@contextmanager
def mysql(install, server):
    """MySQL or MariaDB, by the commands that make its data folder and that serve it."""
    port, password = free_port(), new_password()
    with server_folder() as (home, as_owner):
        settings = ["--no-defaults", f"--datadir={home}/data", "--skip-name-resolve"]
        settings += ["--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=0"]
        command = [install[0], *settings, *install[1:]]
        subprocess.run(command, check=True, capture_output=True, **as_owner)
        (home / "init.sql").write_text(
            "SET NAMES utf8mb4;\nCREATE DATABASE shop CHARACTER SET utf8mb4;\n"
            f"CREATE USER shop@'127.0.0.1' IDENTIFIED BY '{password}';\n"
            "GRANT ALL ON *.* TO shop@'127.0.0.1' WITH GRANT OPTION;\n",
            "utf-8",
        )
        command = [server[0], *settings, *server[1:], "--bind-address=127.0.0.1", f"--port={port}"]
        command += [f"--socket={home}/socket", f"--init-file={home}/init.sql"]
        command += ["--default-time-zone=+09:00"]
        # PyMySQL encodes a password as Latin-1.
        as_latin1 = password.encode().decode("latin-1")
        admin = sa.URL.create("mysql+pymysql", "shop", as_latin1, "127.0.0.1", port, "shop")
        url = f"mysql://shop@127.0.0.1:{port}/shop"
        database = SqlDatabase("mysql", url, admin, {"MYSQL_PWD": password})
        database.folder = home / "data"
        with running(command, signal.SIGKILL, database, home, as_owner):
            yield database


def sqlite(path):
    return SqlDatabase("sqlite", f"sqlite:///{path}", f"sqlite:///{path}", {})


def mariadb():
    small = "--innodb-log-file-size=32M"
    install = program("mariadb-install-db"), small, "--skip-test-db"
    return mysql(install, [program("mariadbd"), small])


@pytest.fixture(scope="session")
def postgresql_server():
    with postgresql() as database:
        yield database


@pytest.fixture(scope="session")
def mysql_server():
    mysqld = program(MYSQLD)
    server = mysqld, "--mysqlx=OFF", "--skip-log-bin", "--performance-schema=OFF"
    with mysql([mysqld, "--initialize-insecure"], server) as database:
        yield database


@pytest.fixture(scope="session")
def mariadb_server():
    with mariadb() as database:
        yield database


@pytest.fixture(params=DIALECTS)
def sql(request, tmp_path, monkeypatch):
    """An empty database of each kind in turn, with its password in the environment."""
    if request.param == "sqlite":
        return sqlite(tmp_path / "shop.db")
    database = request.getfixturevalue(f"{request.param}_server")
    database.wipe()
    for name, value in database.env.items():
        monkeypatch.setenv(name, value)
    return database


def only(*dialects):
    """Mark a test that is about some of the databases."""
    return pytest.mark.parametrize("sql", dialects, indirect=True)
