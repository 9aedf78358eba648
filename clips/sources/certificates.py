"""Remembers an AXIS camera's certificate on first use. Cameras sign their own, so nobody can vouch for it."""

import hashlib
import ssl
from urllib.parse import urlsplit

from django.db import transaction

from clips.errors import Outage
from clips.models import Feed

TLS_PORTS = {"https": 443, "rtsps": 322}
TIMEOUT_S = 5


class CertificateChanged(Outage):
    pass


def check(feed: Feed, address: str, certificate: bytes) -> None:
    """Call it before any password is sent to that address."""
    server, fingerprint = "{}:{}".format(*_server_of(address)), hashlib.sha256(certificate).hexdigest()
    if server not in feed.certificates:
        with transaction.atomic():
            feed.refresh_from_db(fields=["certificates"])
            feed.certificates.setdefault(server, fingerprint)
            feed.save(update_fields=["certificates"])
    if feed.certificates[server] != fingerprint:
        raise CertificateChanged(
            "The camera's certificate has changed, so its password was not sent. "
            "If you have reset or replaced the camera, trust the new one on its AXIS page."
        )


def check_stream(feed: Feed) -> None:
    """FFmpeg cannot be given a certificate to expect, so this asks on a connection of its own."""
    if feed.axis_address and urlsplit(feed.address).scheme in TLS_PORTS:
        certificate = ssl.get_server_certificate(_server_of(feed.address), timeout=TIMEOUT_S)
        check(feed, feed.address, ssl.PEM_cert_to_DER_cert(certificate))


def forget(feed: Feed) -> None:
    """The next that are seen are trusted."""
    Feed.objects.filter(pk=feed.pk).update(certificates={})


def _server_of(address: str) -> tuple[str, int]:
    parts = urlsplit(address)
    return parts.hostname or "", parts.port or TLS_PORTS[parts.scheme]
