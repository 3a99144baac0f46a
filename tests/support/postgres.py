"""A PostgreSQL server of the test's own, on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.redis_servers import free_port, wait_until


@contextmanager
def postgres():
    """Yields its DATABASE_URL."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    programs, port = Path(initdb).resolve().parent, str(free_port())
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory(prefix="tallyboard-postgres-") as folder:
        if user:
            shutil.chown(folder, user)
        quietly = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        create = [programs / "initdb", "-D", "data", "-U", "tally", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(create, check=True, **quietly)
        serve = [programs / "postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", port, "-k", folder]
        with subprocess.Popen(serve, **quietly) as server:
            try:
                is_ready = [programs / "pg_isready", "-h", "127.0.0.1", "-p", port]
                wait_until(lambda: subprocess.call(is_ready, **quietly) == 0, "PostgreSQL to start")
                yield f"postgres://tally@127.0.0.1:{port}/postgres"
            finally:
                server.send_signal(signal.SIGINT)
