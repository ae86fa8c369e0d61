"""What the tests share: the daemon's HTTP side as a second opinion, and a proxy that can lose a connection."""

import contextlib
import http.client
import json
import os
import re
import socket
import subprocess
import sys
import threading
from pathlib import Path

import diorama
import numpy as np

PACKAGE = Path(__file__).resolve().parents[1]
CHECKOUT = PACKAGE.parents[1]
DEADLINE_S = 60


def http_bytes(server, path, body=None, *, method=None):
    connection = http.client.HTTPConnection(server.removeprefix("http://"), timeout=DEADLINE_S)
    headers = {"Content-Type": "application/json"}
    with contextlib.closing(connection):
        text = None if body is None else json.dumps(body)
        connection.request(method or ("GET" if body is None else "POST"), path, text, headers)
        response = connection.getresponse()
        data = response.read()
    assert response.status < 300, data
    return data


def http_json(server, path, body=None, **options):
    return json.loads(http_bytes(server, path, body, **options))


def route(scene, path, body=None):
    return http_json(scene.server.address, f"/v1/scenes/{scene.name}/{path}", body)


def server_nodes(scene):
    return route(scene, "nodes")["nodes"]


def metric(server, name):
    lines = http_bytes(server, "/metrics").decode().splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith(f"diorama_{name} "))


def port_of(url):
    return int(url.rpartition(":")[2])


def python(*arguments, **options):
    """Starts a Python that finds the package and the daemon, and no desktop."""
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    environment.update(PYTHONPATH=str(PACKAGE), DIORAMA_DAEMON=str(diorama.find_daemon()))
    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    command = ["env", "--default-signal=INT", sys.executable, "-B", "-W", "error", *map(str, arguments)]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True, **options)


def output_of(process):
    with process:
        output, _ = process.communicate(timeout=DEADLINE_S)
    assert process.returncode == 0, output
    return output


def manual_examples():
    return re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs/python-client.md").read_text(), re.DOTALL)


def assert_close(actual, expected, tolerance=1e-5):
    np.testing.assert_allclose(np.asarray(actual, float), np.asarray(expected, float), rtol=tolerance, atol=tolerance)


class Proxy:
    """Stands between a client and the daemon."""

    def __init__(self, server):
        self._target = ("127.0.0.1", port_of(server))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.admitting = threading.Event()
        self.admitting.set()
        self.losing_answers = False
        self.cutting_answers_to = None
        """A connection on which the client has sent these bytes ends as soon as the daemon answers."""
        self._doomed = set()
        self._sockets = []
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self.admitting.wait()
                server = socket.create_connection(self._target)
                self._sockets += [client, server]
                for route in ((client, server, False), (server, client, True)):
                    threading.Thread(target=self._forward, args=route, daemon=True).start()

    def _forward(self, source, sink, answers):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if self.cutting_answers_to and self.cutting_answers_to in data and not answers:
                    self._doomed.add(sink)
                if source in self._doomed:
                    sink.shutdown(socket.SHUT_RDWR)
                if not (answers and self.losing_answers):
                    sink.sendall(data)

    def cut(self):
        sockets, self._sockets = self._sockets, []
        for each in sockets:
            with contextlib.suppress(OSError), each:
                each.shutdown(socket.SHUT_RDWR)

    def go_down(self, scene):
        self.admitting.clear()
        self.cut()
        scene.wait_until(lambda: scene.status.state == "connecting")
        self.losing_answers = False

    def close(self):
        with contextlib.suppress(OSError), self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)
        self.cut()
