import pytest
from django.urls import reverse

from clips.models import Event
from clips.pipeline import events
from tests.support.console import act, refused
from tests.support.footage import ANIMAL, scene
from tests.support.mail import PASSWORD, USER, MailServer
from tests.support.subscribers import catch_up
from tests.support.tls import self_signed
from wildlife_site.delivery.models import Email

FORM = {
    "name": "Me",
    "recipient": "me@example.org",
    "enabled": "on",
    "trouble": "on",
    "address": "LocalHost",
    "security": "starttls",
    "username": USER,
    "new_password": PASSWORD,
} | {f"{rule}_min": 0 for rule in Email.Rule.values}


@pytest.fixture
def tls(tmp_path, monkeypatch):
    context, certificate = self_signed(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    return context


def add(operator, **fields):
    assert operator.post(reverse("admin:delivery_email_add"), FORM | fields).status_code == 302
    return Email.objects.get()


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_trouble_and_pictures_are_sent_by_mail(operator, driver, tmp_path, tls, security):
    driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))
    with MailServer(tls, starts_plain=security == "starttls") as server:
        row = add(operator, security=security, port=server.port)
        act(operator, "try_subscriber", "email", row.pk)
        events.trouble_began(Event.Kind.CAMERA, "1", "The camera Łąka <b> is not recording.")
        catch_up(row)
    test, trouble = server.messages
    assert [attachment.get_content_type() for attachment in test.iter_attachments()] == ["image/jpeg"]
    assert [trouble[name] for name in ("From", "To", "Subject")] == [USER, "me@example.org", "Camera down"]
    assert (trouble.get_content_type(), "Łąka <b>" in trouble.get_content()) == ("text/plain", True)


def test_a_fault_is_named_and_the_password_goes_to_no_server_that_is_not_trusted(operator, tls, monkeypatch):
    with MailServer(tls) as server:
        row = add(operator, port=server.port, new_password="a wrong s3cret")
        assert "refuses the user name or password" in refused(operator, "try_subscriber", "email", row.pk)
        monkeypatch.delenv("SSL_CERT_FILE")
        assert "certificate is not trusted" in refused(operator, "try_subscriber", "email", row.pk)
    assert server.logins == 1
    assert "cannot be reached" in refused(operator, "try_subscriber", "email", row.pk)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"address": "127.0.0.2"}, "Give the password again"),
        ({"address": "localhost:587"}, "The port has its own field"),
        ({"security": "none"}, "could read your password"),
        ({"username": "", "new_password": PASSWORD}, "both a user name and a password"),
    ],
)
def test_the_form_never_shows_the_password_or_lets_it_stray(operator, fields, words):
    change = reverse("admin:delivery_email_change", args=[add(operator).pk])
    page = operator.post(change, FORM | {"new_password": ""} | fields).text
    assert (words in page, PASSWORD in page + operator.get(change).text) == (True, False)
    assert operator.post(change, FORM | {"new_password": ""}).status_code == 302
    assert Email.objects.get().password == PASSWORD
