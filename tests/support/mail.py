"""A mail server on loopback, after RFC 5321, with STARTTLS (RFC 3207) and AUTH PLAIN (RFC 4954)."""

import base64
import email
import email.policy
import threading
from socketserver import BaseRequestHandler, ThreadingTCPServer

USER, PASSWORD = "olive@example.org", "an app s3cret"


class MailServer(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, tls, *, starts_plain=True):
        super().__init__(("127.0.0.1", 0), _Conversation)
        self.tls, self.starts_plain, self.port = tls, starts_plain, self.server_address[1]
        self.messages, self.logins = [], 0
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)

    def handle_error(self, *arguments):
        """A client that does not trust the certificate hangs up."""


class _Conversation(BaseRequestHandler):
    def handle(self):
        self._use(self.request, secure=not self.server.starts_plain)
        self._say("220 localhost")
        while line := self._lines.readline().decode():
            verb, *words = line.split()
            getattr(self, f"_{verb.lower()}", lambda *_: self._say("250 OK"))(*words)

    def _use(self, connection, *, secure):
        self._connection = self.server.tls.wrap_socket(connection, server_side=True) if secure else connection
        self._lines, self._is_secure = self._connection.makefile("rb"), secure

    def _say(self, text):
        self._connection.sendall(f"{text}\r\n".encode())

    def _ehlo(self, name):
        self._say(f"250-localhost\r\n250 {'AUTH PLAIN' if self._is_secure else 'STARTTLS'}")

    def _starttls(self):
        self._say("220 Go on")
        self._use(self.request, secure=True)

    def _auth(self, method, login):
        self.server.logins += 1
        is_right = base64.b64decode(login).decode() == f"\0{USER}\0{PASSWORD}"
        self._say("235 Accepted" if is_right else "535 Refused")

    def _data(self):
        self._say("354 Go on")
        text = b"".join(iter(self._lines.readline, b".\r\n"))
        self.server.messages.append(email.message_from_bytes(text, policy=email.policy.default))
        self._say("250 OK")

    def _quit(self):
        self._say("221 Bye")
