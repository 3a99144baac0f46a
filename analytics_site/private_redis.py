"""A Redis server of the site's own, which runs for as long as any process uses it.

Each such process holds a shared lock on one file. Whoever gets that lock exclusively knows that the last
user has gone, and stops the server: the last user itself, or a watcher if that one was killed. The watcher
also starts the server again if it crashes.
"""

import atexit
import fcntl
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import IO
from urllib.parse import quote

from django.core.exceptions import ImproperlyConfigured

_SOCKET = "redis.sock"
_LOG = "redis.log"
_LONGEST_SOCKET_PATH = 100
_OPTIONS = {
    "port": "0",
    "unixsocket": _SOCKET,
    "unixsocketperm": "600",
    "appendonly": "yes",
    "save": "",
    "maxmemory-policy": "noeviction",
}


def url(folder: Path, database: int) -> str:
    return f"unix://{quote(str(_socket_path(folder)))}?db={database}"


def find_server() -> str | None:
    # ./run installs into the virtual environment when micromamba is the only package manager.
    path = os.pathsep.join([*os.get_exec_path(), f"{sys.prefix}/redis/bin"])
    return shutil.which("redis-server", path=path) or shutil.which("valkey-server", path=path)


def join(folder: Path) -> None:
    """Start the server unless it runs, and keep it running until this process and its forks end."""
    users = (folder / "redis.users").open("a")
    fcntl.flock(users, fcntl.LOCK_SH)
    atexit.register(_leave, folder, users, os.getpid())
    _start_unless_running(folder, with_watcher=True)


def _start_unless_running(folder: Path, with_watcher: bool) -> None:
    """Returns once it has loaded its data."""
    with (folder / "redis.starting").open("a") as starting:
        fcntl.flock(starting, fcntl.LOCK_EX)
        if _ask(folder, b"PING") is None:
            _start(folder)
            if with_watcher:
                _spawn(folder, [sys.executable, "-P", __file__, str(folder)])
        while (_ask(folder, b"PING") or b"").startswith(b"-LOADING"):
            time.sleep(0.05)


def _start(folder: Path) -> None:
    program = find_server()
    if program is None:
        raise ImproperlyConfigured(
            "No redis-server or valkey-server is on PATH. Install one (apt-get install redis-server, "
            "or brew install redis), or set REDIS_URL."
        )
    server = _spawn(
        folder, [program, *(part for name, value in _OPTIONS.items() for part in (f"--{name}", value))]
    )
    while _ask(folder, b"PING") is None:
        if server.poll() is not None:
            raise ImproperlyConfigured(f"Redis did not start. {folder / _LOG} says why.")
        time.sleep(0.01)


def _spawn(folder: Path, command: list[str]) -> subprocess.Popen:
    with (folder / _LOG).open("a") as log:
        # In a session of its own, so that Ctrl-C does not stop Redis before the workers have flushed.
        return subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )


def _restart_after_crashes(folder: Path) -> None:
    while True:
        is_down = _ask(folder, b"PING") is None
        time.sleep(1)  # If it was stopped because its last user had gone, the watcher ends meanwhile.
        if is_down:
            with suppress(ImproperlyConfigured):
                _start_unless_running(folder, with_watcher=False)


def _leave(folder: Path, users: IO[str], joined_as: int) -> None:
    users.close()
    if os.getpid() == joined_as:
        _stop_once_unused(folder, wait=False)


def _stop_once_unused(folder: Path, wait: bool) -> None:
    with suppress(FileNotFoundError), (folder / "redis.users").open() as users:
        try:
            fcntl.flock(users, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            fcntl.flock(users, fcntl.LOCK_SH)  # Waits only if the watcher is stopping it right now.
        else:
            _ask(folder, b"SHUTDOWN")


def _ask(folder: Path, command: bytes) -> bytes | None:
    """The reply, or None if no server listens. After SHUTDOWN it returns when the server has gone."""
    with suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(_socket_path(folder)))
        connection.sendall(command + b"\r\n")
        return connection.recv(256) or None
    return None


def _socket_path(folder: Path) -> Path:
    """The socket in the data folder, through a short link if its path is too long to connect to."""
    if len(bytes(folder / _SOCKET)) <= _LONGEST_SOCKET_PATH:
        return folder / _SOCKET
    links = Path(tempfile.gettempdir()) / f"tallyboard-{os.getuid()}"
    links.mkdir(mode=0o700, exist_ok=True)
    if links.lstat().st_uid != os.getuid():
        raise ImproperlyConfigured(f"{links} belongs to another user. Set a shorter TALLYBOARD_DATA_DIR.")
    link = links / sha256(bytes(folder)).hexdigest()[:12]
    with suppress(FileExistsError):
        link.symlink_to(folder)
    return link / _SOCKET


if __name__ == "__main__":
    threading.Thread(target=_restart_after_crashes, args=[Path(sys.argv[1])], daemon=True).start()
    _stop_once_unused(Path(sys.argv[1]), wait=True)
