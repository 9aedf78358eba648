"""The HTTP side: the device flow, tokens, quota, resumable uploads, and faults on demand."""

import json
import re
import secrets
import threading
from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.google import discovery
from tests.support.google.channel import Channel, Refusal

CLIENT_ID, CLIENT_SECRET = "4711-abc.apps.googleusercontent.com", "GOCSPX-the-secret-of-the-stand-in"
# Faults besides a Refusal: the connection is closed before the request is acted on, or after.
DROPPED, REPLY_LOST = "dropped", "reply lost"


class Google(ThreadingHTTPServer):
    """`faults` holds the next faults of each method, or of "upload" for a session's requests, or of "*"."""

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url, self.channel = f"http://127.0.0.1:{self.server_port}", Channel()
        self.calls, self.violations, self.faults = [], [], defaultdict(list)
        self.units, self.quota = 0, 10_000
        self.interval_s, self.token_extras = 0, {}
        # A project that is not published lets in only its test users, and them for seven days.
        self.is_published, self.is_test_user = True, False
        self.device_codes, self.refresh_tokens, self.access_tokens, self.sessions = {}, set(), set(), {}
        self.secrets = {CLIENT_SECRET}
        self.after_piece = lambda session: None
        self.lock = threading.RLock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)
        assert not self.violations, self.violations

    def type_code(self, user_code, answer="allowed"):
        (code,) = [code for code in self.device_codes.values() if code["user_code"] == user_code]
        is_barred = answer == "allowed" and not (self.is_published or self.is_test_user)
        code["answer"] = "access_denied" if is_barred else answer

    def revoke(self):
        self.refresh_tokens.clear()
        self.access_tokens.clear()

    def new_secret(self, prefix):
        self.secrets.add(secret := prefix + secrets.token_urlsafe(24))
        return secret

    def answer(self, verb, path, query, headers, content):
        """The method's name, and what makes its status, body and headers."""
        if not path.startswith(("/youtube/", "/upload/")):
            return path[1:], lambda: self._oauth(path, dict(parse_qsl(content.decode())))
        if "upload_id" in query:
            return "upload", lambda: self._piece(query["upload_id"], headers, content)
        method = discovery.method_for(verb, path)
        return method["id"].removeprefix("youtube."), lambda: self._api(method, query, headers, content)

    def _oauth(self, path, form):
        if path == "/revoke":
            is_known = form["token"] in self.refresh_tokens
            self.revoke() if is_known else None
            return (200, {}) if is_known else (400, {"error": "invalid_token"})
        if form["client_id"] != CLIENT_ID or (path == "/token" and form["client_secret"] != CLIENT_SECRET):
            return 401, {"error": "invalid_client"}
        if path == "/device/code":
            assert form["scope"] == discovery.SCOPE
            code = {"device_code": self.new_secret("AH-"), "user_code": secrets.token_hex(4).upper()}
            self.device_codes[code["device_code"]] = code | {"answer": "authorization_pending"}
            return 200, code | {
                "verification_url": f"{self.url}/device",
                "expires_in": 1800,
                "interval": self.interval_s,
            }
        assert path == "/token"
        tokens = {"expires_in": 3599, "scope": discovery.SCOPE, "token_type": "Bearer"}
        if form["grant_type"] == "urn:ietf:params:oauth:grant-type:device_code":
            code = self.device_codes[form["device_code"]]
            if (answer := code["answer"]) != "allowed":
                return {"authorization_pending": 428, "invalid_grant": 400}.get(answer, 403), {
                    "error": answer
                }
            code["answer"], tokens = (
                "invalid_grant",
                tokens | self.token_extras | {"refresh_token": self.new_secret("1//")},
            )
            tokens |= {} if self.is_published else {"refresh_token_expires_in": 7 * 24 * 3600 - 1}
            self.refresh_tokens.add(tokens["refresh_token"])
        elif form["refresh_token"] not in self.refresh_tokens:
            return 400, {"error": "invalid_grant", "error_description": "Token has been expired or revoked."}
        self.access_tokens.add(token := self.new_secret("ya29."))
        return 200, tokens | {"access_token": token}

    def _api(self, method, query, headers, content):
        self._authorise(headers)
        name = method["id"].removeprefix("youtube.")
        is_media = name == "thumbnails.set"
        body = json.loads(content) if content and not is_media else None
        discovery.check_request(method, query, body)
        if name == "videos.insert":  # which has an allowance of its own
            assert query["uploadType"] == "resumable"
            assert headers["X-Upload-Content-Type"].startswith("video/")
            self.channel.check_upload(body)
            size, upload_id = int(headers["X-Upload-Content-Length"]), self.new_secret("")
            self.sessions[upload_id] = {"body": body, "size": size, "content": b"", "video": None}
            return 200, None, {"Location": f"{self.url}/upload/youtube/v3/videos?upload_id={upload_id}"}
        if self.units + (cost := 1 if name.endswith(".list") else 50) > self.quota:
            raise Refusal(403, "quotaExceeded")
        self.units += cost
        reply = self.channel.answer(name, query, content if is_media else body)
        discovery.check_reply(method, reply)
        return (200 if reply else 204), reply

    def _piece(self, upload_id, headers, content):
        self._authorise(headers)
        if not (session := self.sessions.get(upload_id)):
            raise Refusal(404, "notFound")
        first, last, size = re.fullmatch(r"bytes (?:\*|(\d+)-(\d+))/(\d+)", headers["Content-Range"]).groups()
        assert int(size) == session["size"], "It is another file."
        if first and not session["video"]:
            assert int(first) <= len(session["content"]), "It has left a gap."
            is_whole = len(content) == int(last) - int(first) + 1
            assert int(last) + 1 == int(size) or (int(last) + 1 - int(first)) % 2**18 == 0
            kept = content if is_whole else content[: len(content) // 2**18 * 2**18]
            session["content"] += kept[len(session["content"]) - int(first) :]
            if len(session["content"]) == session["size"]:
                session["video"] = self.channel.add_video(session["body"], session["content"])
            self.after_piece(session)
        if session["video"]:
            return 201, session["video"]
        return 308, None, {"Range": f"bytes=0-{len(session['content']) - 1}"} if session["content"] else {}

    def _authorise(self, headers):
        if headers.get("Authorization", "").removeprefix("Bearer ") not in self.access_tokens:
            raise Refusal(401, "authError")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        google, address = self.server, urlsplit(self.path)
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            with google.lock:
                name, act = google.answer(
                    self.command, address.path, dict(parse_qsl(address.query)), self.headers, content
                )
                google.calls.append(name)
                waiting = google.faults[name] or google.faults["*"]
                if isinstance(fault := waiting.pop(0) if waiting else None, Refusal):
                    raise fault
                reply = None if fault == DROPPED else act()
            if not fault:
                self._send(*reply)
        except Refusal as refusal:
            message = f"The stand-in says {refusal.reason}."
            errors = [{"reason": refusal.reason, "message": message}]
            self._send(
                refusal.status, {"error": {"code": refusal.status, "message": message, "errors": errors}}
            )
        except Exception as error:
            google.violations.append(f"{self.command} {address.path}: {error!r}")
            self._send(400, None)

    do_GET = do_PUT = do_DELETE = do_POST  # noqa: N815

    def _send(self, status, body, headers=None):
        content = b"" if body is None else json.dumps(body).encode()
        with suppress(OSError):
            self.send_response(status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(content),
                **(headers or {}),
            }.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass
