"""Network cameras on loopback: a real RTSP server, and a mock of an AXIS camera."""

import base64
import hashlib
import json
import subprocess
import threading
import time
from contextlib import contextmanager
from functools import cache, partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit
from urllib.request import parse_http_list, parse_keqv_list

from clips.child_processes import ending_with_parent
from clips.media.stills import as_jpeg
from tests.support.footage import PLACES, patch, texture, write_video
from tests.support.home import free_port

SYSTEM_PYTHON = "/usr/bin/python3"
USER, PASSWORD = "warden", "s3cret:p@ss/w#rd"


def stream(path, seconds, *visitors, size=(160, 96), fps=10, options=(), **keywords):
    """Like `scene`, but visitors pace about, and there is a keyframe every two seconds."""

    def frame(at_s):
        image = texture(size)
        for colour, start_s, end_s in visitors:
            if start_s <= at_s + 1e-6 < end_s:
                patch(image, colour, PLACES[colour][0] + 0.03 * (at_s % 3), PLACES[colour][1])
        return image

    options = ["-g", 2 * fps, "-sc_threshold", 0, *options]
    return write_video(path, (frame(n / fps) for n in range(seconds * fps)), fps, options=options, **keywords)


@contextmanager
def serving(folder):
    """Its files, over HTTP. Yields the address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class RtspServer:
    def __init__(self, *files):
        self.port, self.files, self.process = free_port(), files, None

    @staticmethod
    @cache
    def is_installed():
        trial = "import gi; gi.require_version('GstRtspServer', '1.0')"
        return (
            Path(SYSTEM_PYTHON).exists()
            and not subprocess.run([SYSTEM_PYTHON, "-I", "-c", trial], capture_output=True).returncode
        )

    def address(self, file):
        return f"rtsp://127.0.0.1:{self.port}/{file.stem}"

    def start(self):
        script = Path(__file__).with_name("rtsp_server.py")
        command = [SYSTEM_PYTHON, "-I", script, self.port, USER, PASSWORD, *self.files]
        self.process = subprocess.Popen(ending_with_parent(list(map(str, command))), stdout=subprocess.PIPE)
        assert self.process.stdout.readline() == b"ready\n"

    def stop(self):
        self.process.kill()
        self.process.communicate()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        if self.process.returncode is None:
            self.stop()


PERCENT = '<int min="0" max="100" maxlen="3" />'


def choice_of(*values):
    return (
        "<enum>"
        + "".join(f'<entry value="{value}" niceValue="{value.title()}" />' for value in values)
        + "</enum>"
    )


class AxisMock(ThreadingHTTPServer):
    """Paths, replies and errors follow VAPIX's pages on parameter management, imaging and optics control."""

    TYPES = {
        "Sensor.Brightness": PERCENT,
        "Sensor.Contrast": PERCENT,
        "Sensor.ExposureValue": PERCENT,
        "Sensor.Exposure": choice_of("auto", "flickerfree50", "hold"),
        "Sensor.WhiteBalance": choice_of("auto", "hold", "fixed_outdoor1"),
        "Sensor.WDR": '<bool true="on" false="off" />',
        "Sensor.CaptureMode": choice_of("1", "2"),
        "DayNight.IrCutFilter": choice_of("yes", "no", "auto"),
    }

    def __init__(self, tls=None):
        """With an SSLContext it speaks HTTPS, and asks for Basic authentication as newer firmware does."""
        super().__init__(("127.0.0.1", 0), AxisHandler)
        self.tls, self.asks_for_basic, self.logins = tls, bool(tls), []
        self.values = dict(
            zip(self.TYPES, ["50", "50", "50", "auto", "auto", "on", "1", "auto"], strict=True)
        )
        self.focus, self.refuses, self.updates, self.snapshots = 0.5, False, [], 0
        self.mjpeg = []
        self.address = f"http{'s' * bool(tls)}://127.0.0.1:{self.server_port}"

    def get_request(self):
        connection, caller = super().get_request()
        return self.tls.wrap_socket(connection, server_side=True) if self.tls else connection, caller

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def definitions(self):
        groups = "".join(
            f'<group name="{group}">'
            + "".join(
                f'<parameter name="{name.partition(".")[2]}" value="{self.values[name]}">'
                f"<type>{kind}</type></parameter>"
                for name, kind in self.TYPES.items()
                if name.startswith(group)
            )
            + "</group>"
            for group in ("Sensor", "DayNight")
        )
        return (
            '<?xml version="1.0" encoding="iso-8859-1" ?>'
            '<parameterDefinitions xmlns="http://www.axis.com/ParameterDefinitionsSchema" version="1.0">'
            '<model>AXIS Q1659</model><group name="root"><group name="ImageSource"><group name="I0">'
            f"{groups}</group></group></group></parameterDefinitions>"
        )

    def update(self, asked):
        self.updates.append(asked)
        for name, value in asked.items():
            if self.refuses or name.removeprefix("ImageSource.I0.") not in self.values:
                return f"# Error: Error setting 'root.{name}' to '{value}'!\r\n"
            self.values[name.removeprefix("ImageSource.I0.")] = value
        return "OK"

    def optics(self, asked):
        if asked["method"] in ("setFocus", "performAutofocus"):
            if self.refuses:
                return {"error": {"code": 1300, "message": "Could not find focus"}}
            self.focus = asked["params"]["optics"][0].get("position", 0.25)
            return {"data": {}}
        about = (
            {"capabilities": ["focus"]}
            if asked["method"] == "getCapabilities"
            else {"focusPosition": self.focus}
        )
        return {"data": {"optics": [{"opticsId": "0"} | about]}}


class AxisHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        camera, url = self.server, urlsplit(self.path)
        asked, body = dict(parse_qsl(url.query)), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        camera.logins += self.headers.get_all("Authorization", [])
        basic = f"Basic {base64.b64encode(f'{USER}:{PASSWORD}'.encode()).decode()}"
        if camera.asks_for_basic and self.headers.get("Authorization") != basic:
            self._reply(b"", 401, {"WWW-Authenticate": 'Basic realm="AXIS"'})
        elif not (camera.asks_for_basic or self._has_digest()):
            self._reply(
                b"", 401, {"WWW-Authenticate": 'Digest realm="AXIS", nonce="abc", algorithm=MD5, qop="auth"'}
            )
        elif url.path == "/axis-cgi/param.cgi":
            self._reply(
                (camera.update(asked) if asked.pop("action") == "update" else camera.definitions()).encode()
            )
        elif url.path == "/axis-cgi/opticscontrol.cgi" and camera.focus is not None:
            self._reply(json.dumps(camera.optics(json.loads(body))).encode())
        elif url.path == "/axis-cgi/jpg/image.cgi":
            camera.snapshots += 1
            self._reply(as_jpeg(texture((640, 360), camera.snapshots)))
        elif url.path == "/axis-cgi/mjpg/video.cgi":
            self._stream()
        else:
            self._reply(b"Not Found", 404)

    do_POST = do_GET  # noqa: N815

    def log_message(self, *arguments):
        pass

    def _stream(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=myboundary")
        self.end_headers()
        while self.server.mjpeg:
            jpeg = as_jpeg(self.server.mjpeg.pop(0))
            self.wfile.write(
                b"--myboundary\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"
                % (len(jpeg), jpeg)
            )
            time.sleep(0.1)

    def _has_digest(self):
        def md5(*parts):
            return hashlib.md5(":".join(parts).encode()).hexdigest()

        scheme, _, fields = self.headers.get("Authorization", "").partition(" ")
        given = parse_keqv_list(parse_http_list(fields)) if scheme == "Digest" else {}
        return bool(given) and given["response"] == md5(
            md5(USER, "AXIS", PASSWORD),
            "abc",
            given["nc"],
            given["cnonce"],
            "auth",
            md5(self.command, given["uri"]),
        )

    def _reply(self, body, status=200, headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
