"""The documented HTTPS set-up, with the shipped nginx configuration, on loopback."""

import json
import ssl
import subprocess

import pytest
import requests
from websockets.sync.client import connect

from tests.support.footage import scene
from tests.support.home import ROOT, Home, free_port, wait_for
from tests.support.receiver import NGINX

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(not NGINX.exists(), reason="needs nginx: run scripts/test --slow"),
]


def start_proxy(folder, port, console_port):
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    files = ["-keyout", "privkey.pem", "-out", "fullchain.pem"]
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    shipped = (
        (ROOT / "deploy/nginx.conf")
        .read_text()
        .replace("/etc/letsencrypt/live/wildlife.example.org", str(folder))
    )
    shipped = shipped.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":8000", f":{console_port}")
    temporary = "".join(
        f"{kind}_temp_path tmp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    alone = "daemon off; master_process off; pid nginx.pid; events {}"
    (folder / "nginx.conf").write_text(f"{alone} http {{ access_log off; {temporary}\n{shipped} }}")
    proxy = subprocess.Popen([NGINX, "-p", folder, "-e", "error.log", "-c", "nginx.conf"])
    wait_for((folder / "nginx.pid").exists, "nginx", 20)
    return proxy


def test_signing_in_uploading_and_the_websocket_work_behind_the_proxy(tmp_path):
    home, port, certificate = Home.with_fakes(tmp_path / "home"), free_port(), str(tmp_path / "fullchain.pem")
    home.env["WILDLIFE_PUBLIC_URL"] = site = f"https://localhost:{port}"
    with home.up() as running, requests.Session() as session:
        proxy = start_proxy(tmp_path, port, running.port)
        try:
            session.trust_env, session.verify, session.headers["Origin"] = False, certificate, site
            login = session.get(f"http://127.0.0.1:{running.port}/")
            assert (
                login.url.startswith(f"{site}/admin/login/"),
                "Strict-Transport-Security" in login.headers,
            ) == (True, True)
            form = {
                "username": "admin",
                "password": running.password,
                "csrfmiddlewaretoken": session.cookies["csrftoken"],
            }
            assert session.post(login.url, form).url == f"{site}/admin/"
            assert all(cookie.secure for cookie in session.cookies)

            video, token = (
                scene(tmp_path / "a.mp4", 1).read_bytes(),
                {"X-CSRFToken": session.cookies["csrftoken"]},
            )
            assert session.put(f"{site}/admin/upload/file?area=1&path=a.mp4", video, headers=token).json()[
                "clip"
            ]
            cookies = {"Cookie": "; ".join(map("=".join, session.cookies.items()))}
            trust = ssl.create_default_context(cafile=certificate)
            with connect(
                f"wss://localhost:{port}/live?panel=header",
                origin=site,
                additional_headers=cookies,
                ssl=trust,
                proxy=None,
            ) as live:
                assert "header" in json.loads(live.recv(60))
        finally:
            proxy.kill()
            proxy.wait()
