"""What only the real server can show: uploads before their bodies, and the websocket."""

import json
import socket
from contextlib import contextmanager

import pytest
import requests
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.footage import ANIMAL, scene
from tests.support.home import peak_memory, wait_for

UPLOAD = "/admin/upload/file"


@pytest.fixture(scope="module")
def admin(running):
    with running.browser() as (session, _):
        yield session


@pytest.fixture
def viewer(running):
    with running.browser("vera", "vera") as (session, _):
        yield session


def headers_of(session):
    cookies = "; ".join(f"{name}={value}" for name, value in session.cookies.items())
    return {"Cookie": cookies, "X-CSRFToken": session.cookies["csrftoken"]}


def upload(running, session, body, **query):
    url = f"http://127.0.0.1:{running.port}{UPLOAD}"
    return session.put(url, body, params={"area": 1} | query, headers=headers_of(session))


@contextmanager
def begun(running, line, size, headers):
    """A request whose body has yet to be sent."""
    headers = {"Host": "127.0.0.1", "Content-Length": size} | headers
    with socket.create_connection(("127.0.0.1", running.port), timeout=60) as connection:
        connection.sendall(
            "\r\n".join([f"{line} HTTP/1.1", *(f"{k}: {v}" for k, v in headers.items()), "", ""]).encode()
        )
        yield connection


def test_an_upload_is_refused_before_its_body_is_sent(running, admin, viewer):
    def status(line, size, headers):
        with begun(running, line, size, headers) as connection:
            return int(connection.recv(100).split()[1])

    video, stranger = f"PUT {UPLOAD}?area=1&path=a.mp4", requests.Session()
    stranger.get(f"http://127.0.0.1:{running.port}/")
    assert status(video, 4 * 10**9, {}) == 403
    assert status(video, 4 * 10**9, headers_of(stranger)) == 302
    assert status(video, 4 * 10**9, headers_of(viewer)) == 403
    assert status(video, 4 * 10**9, headers_of(admin) | {"X-CSRFToken": "x" * 32}) == 403
    assert status(video, 200 * 10**9, headers_of(admin)) == 413
    assert status(f"PUT {UPLOAD}?area=1&path=Thumbs.db", 10**6, headers_of(admin)) == 400
    for elsewhere in ("POST /admin/login/", f"POST {UPLOAD}"):
        assert status(elsewhere, 4 * 10**9, {}) == 413
    unsized = (bytes(10**6) for _ in range(4))
    assert requests.post(f"http://127.0.0.1:{running.port}/admin/login/", unsized).status_code == 413


def test_an_upload_keeps_its_name_camera_and_time_and_a_second_is_a_duplicate(home, running, admin, tmp_path):
    video = scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)).read_bytes()
    answers = [
        upload(running, admin, video, path="Pond/../<b>é.MP4", modified=1780000000).json() for _ in range(2)
    ]
    assert [answer["outcome"] for answer in answers] == ["taken", "duplicate"]
    running.wait_for_output("<b>é.MP4: ready")
    ((camera, recorded_at, key),) = home.query(
        "SELECT c.name, recorded_at, original_key FROM clips_clip, clips_camera c "
        " WHERE c.id = camera_id AND clips_clip.id = ?",
        answers[0]["clip"],
    )
    assert (camera, recorded_at, (home.path / "media" / key).read_bytes()) == (
        "Pond",
        "2026-05-28 20:26:40",
        video,
    )


def test_an_upload_that_is_cut_off_leaves_nothing(home, running, admin):
    def partial_files():
        return list((home.path / "media/scratch").glob("*/upload"))

    with begun(running, f"PUT {UPLOAD}?area=1&path=half.mp4", 10**6, headers_of(admin)) as connection:
        connection.sendall(bytes(1000))
        wait_for(partial_files, "the upload to begin")
    wait_for(lambda: not partial_files(), "its file to go")
    assert home.query("SELECT 1 FROM clips_clip WHERE name = 'half.mp4'") == []


def test_a_large_file_goes_in_and_out_in_constant_memory(running, admin, tmp_path):
    size, server = 400 * 10**6, running.service("uvicorn")
    with (tmp_path / "large.mp4").open("w+b") as file:
        file.truncate(size)
        before = peak_memory(server)
        clip_id = upload(running, admin, file, path="large.mp4").json()["clip"]
    with admin.get(f"http://127.0.0.1:{running.port}/originals/{clip_id}", stream=True) as download:
        assert sum(map(len, download.iter_content(1 << 20))) == size
    assert peak_memory(server) - before < size / 10


def live(running, session=None, origin=None):
    site = f"127.0.0.1:{running.port}"
    headers = headers_of(session) if session else {}
    address = f"ws://{site}/live?panel=header&panel=work"
    return connect(
        address, origin=origin or f"http://{site}", additional_headers=headers, proxy=None, open_timeout=60
    )


def test_the_websocket_needs_a_sign_in_and_our_own_page(running, admin):
    for session, origin in [
        (None, None),
        (admin, "http://example.org"),
        (admin, "http://127.0.0.1:1"),
        (admin, "null"),
    ]:
        with pytest.raises(InvalidStatus, match="403"):
            live(running, session, origin)
    with live(running, admin) as connection:
        assert "<h2>Running</h2>" in json.loads(connection.recv(60))["work"]


def test_a_viewers_websocket_holds_nothing_of_the_operators_and_ends_when_they_sign_out(running, viewer):
    with live(running, viewer) as connection:
        snapshot = json.loads(connection.recv(60))
        assert (snapshot["work"], snapshot["header"].strip()) == ("", "")
        viewer.post(f"http://127.0.0.1:{running.port}/admin/logout/", headers=headers_of(viewer))
        with pytest.raises(ConnectionClosed):
            wait_for(lambda: not connection.recv(60), "the socket to close")
