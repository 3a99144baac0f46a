"""A MariaDB server of the test's own, on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.redis_servers import free_port, wait_until

# Debian's package has these defaults, so text is compared without case or accents, as on most real servers.
_TEXT = ["--character-set-server=utf8mb4", "--collation-server=utf8mb4_general_ci"]
_WITHOUT_SYNCING = ["--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=0", "--debug-no-sync"]


@contextmanager
def mariadb():
    """Start a server, and yield the DATABASE_URL of its empty database."""
    program = shutil.which("mariadbd") or shutil.which("mariadbd", path="/usr/sbin")
    if not program:
        pytest.skip("MariaDB is not installed")
    port = free_port()
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory(prefix="tallyboard-mariadb-") as folder:
        if user:
            shutil.chown(folder, user)
        quietly = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        options = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}", *_WITHOUT_SYNCING]
        subprocess.run(["mariadb-install-db", *options, "--skip-test-db"], check=True, **quietly)
        setup = Path(folder, "setup.sql")
        setup.write_text(
            "CREATE DATABASE tally;\nGRANT ALL ON *.* TO tally@'127.0.0.1' IDENTIFIED BY 'tally';\n"
        )
        address = ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"]
        serve = [program, *options, *_TEXT, *address, "--skip-name-resolve", f"--init-file={setup}"]
        with subprocess.Popen(serve, **quietly) as server:
            try:
                ping = ["mariadb-admin", "--no-defaults", f"--socket={folder}/socket", "ping"]
                wait_until(lambda: subprocess.call(ping, **quietly) == 0, "MariaDB to start")
                yield f"mysql://tally:tally@127.0.0.1:{port}/tally"
            finally:
                server.kill()  # Its data is thrown away, so it need not shut down cleanly.
