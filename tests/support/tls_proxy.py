"""A reverse proxy on loopback that ends TLS, passes on one path prefix, and strips it."""

import ssl
import subprocess
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.infrastructure import program


class TlsProxy:
    """Set `upstream` to the server's URL before the first request."""

    def __init__(self, folder, prefix):
        self.prefix, self.upstream = prefix, None
        self.certificate, key = folder / "proxy.crt", folder / "proxy.key"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=proxy"
        options = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out"]
        command = [program("openssl"), *request.split(), *options, self.certificate]
        subprocess.run(command, check=True, capture_output=True)
        self.trust = ssl.create_default_context(cafile=self.certificate)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, key)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.socket = context.wrap_socket(
            self._server.socket, server_side=True, do_handshake_on_connect=False
        )
        self._server.proxy = self
        self.origin = f"https://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def handle(self):
        with suppress(OSError, HTTPException):  # Either side may hang up.
            super().handle()

    def do_GET(self):
        proxy = self.server.proxy
        if not self.path.startswith(f"{proxy.prefix}/"):
            return self.send_error(404)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        # Like nginx by default, it names the upstream in Host.
        headers = {name: value for name, value in self.headers.items() if name.lower() != "host"}
        with closing(HTTPConnection(proxy.upstream.removeprefix("http://"))) as upstream:
            path = self.path.removeprefix(proxy.prefix)
            upstream.request(self.command, path, body, headers | {"X-Forwarded-Proto": "https"})
            response = upstream.getresponse()
            self.send_response_only(response.status)
            for name, value in response.getheaders():
                if name.lower() not in ("transfer-encoding", "connection"):
                    self.send_header(name, value)
            self.end_headers()
            while chunk := response.read1():
                self.wfile.write(chunk)
        return None

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
