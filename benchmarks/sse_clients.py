"""SSE clients on bare sockets, which can be as idle, slow or abrupt as real ones."""

import json
import re
import socket
import struct


class Stream:
    def __init__(self, service):
        self._http = service.http
        self._received = b""
        self._socket = socket.socket()
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        self._socket.settimeout(60)
        self._socket.connect((self._http.base_url.host, self._http.base_url.port))
        self._socket.sendall(b"GET /sse HTTP/1.1\r\nHost: localhost\r\n\r\n")
        self._endpoint = self._next_data()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._socket.close()

    def send(self, method, **params):
        """The HTTP status. The reply stays unread."""
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self._http.post(self._endpoint, json=message).status_code

    def call(self, tool, **arguments):
        assert self.send("tools/call", name=tool, arguments=arguments) == 202
        return json.loads(self._next_data())["result"]

    def wait_for_keep_alive(self):
        self._read(rb"\n: (.*)\r\n")

    def vanish(self):
        """Reset the connection, with no goodbye."""
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self._socket.close()

    def _next_data(self):
        return self._read(rb"data: (.*)\r\n").decode()

    def _read(self, pattern):
        while not (found := re.search(pattern, self._received)):
            if not (more := self._socket.recv(65536)):
                raise ConnectionResetError("The server ended the stream.")
            self._received += more
        self._received = self._received[found.end() :]
        return found[1]
