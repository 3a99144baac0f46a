"""A proxy on loopback that lets Redis run a script, and then loses the reply."""

import select
import socket
import threading
from contextlib import contextmanager
from socketserver import BaseRequestHandler, ThreadingTCPServer


class _Relay(BaseRequestHandler):
    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.redis_port)) as redis:
            while True:
                source = select.select([self.request, redis], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                if source is redis and b"applied" in data and self.server.to_lose:
                    self.server.to_lose -= 1
                    return
                (self.request if source is redis else redis).sendall(data)


@contextmanager
def lossy_proxy(redis_port, to_lose):
    with ThreadingTCPServer(("127.0.0.1", 0), _Relay) as proxy:
        proxy.daemon_threads, proxy.redis_port, proxy.to_lose = True, redis_port, to_lose
        proxy.url = f"redis://127.0.0.1:{proxy.server_address[1]}/0"
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
