"""Loopback servers that events are sent to."""

import json
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socket import create_connection

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.support.home import free_port, wait_for


class Hook(ThreadingHTTPServer):
    """Keeps each request's headers and body. While `answers` is clear, it stalls."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.status, self.answers = [], 200, threading.Event()
        self.answers.set()
        self.address = f"127.0.0.1:{self.server_port}/a-secret-path"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *error):
        self.answers.set()
        self.shutdown()
        super().__exit__(*error)

    @property
    def messages(self):
        return [json.loads(body) for _, body in self.requests]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.answers.wait()
        if self.server.status == 200:
            self.server.requests.append((dict(self.headers), body))
        with suppress(OSError):
            self.send_response(self.server.status)
            self.end_headers()

    do_GET = do_POST  # noqa: N815

    def log_message(self, *arguments):
        pass


class Mosquitto:
    PROGRAM = Path("/usr/sbin/mosquitto")

    def __init__(self, folder):
        if not self.PROGRAM.exists():
            pytest.skip("needs Mosquitto: run scripts/test --slow")
        self.port, self._configuration = free_port(), folder / "mosquitto.conf"
        lines = [f"listener {self.port} 127.0.0.1", "allow_anonymous true", "user root", "persistence true"]
        self._configuration.write_text("\n".join([*lines, f"persistence_location {folder}/", ""]))

    def __enter__(self):
        self._process = subprocess.Popen([self.PROGRAM, "-c", self._configuration], stderr=subprocess.DEVNULL)
        wait_for(self._listens, "Mosquitto")
        return self

    def __exit__(self, *error):
        self._process.terminate()
        self._process.wait()

    def _listens(self):
        with suppress(OSError), create_connection(("127.0.0.1", self.port)):
            return True
        return False

    @contextmanager
    def subscription(self, topic="#"):
        """A list that fills with topics and payloads. The broker keeps its messages while it is away."""
        received, subscribed = [], threading.Event()
        client = Client(CallbackAPIVersion.VERSION2, f"test {topic}", clean_session=False)
        client.on_message = lambda client, data, message: received.append((message.topic, message.payload))
        client.on_subscribe = lambda *arguments: subscribed.set()
        client.reconnect_delay_set(1, 1)
        client.connect("127.0.0.1", self.port)
        client.subscribe(topic, qos=1)
        client.loop_start()
        assert subscribed.wait(10)
        try:
            yield received
        finally:
            client.disconnect()
            client.loop_stop()
