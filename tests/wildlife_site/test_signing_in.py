from django.test import Client
from django.urls import reverse


def test_only_typos_in_a_row_lock_a_name_out(operator, viewer):
    def sign_in(name, password="a long password"):
        return Client().post(reverse("admin:login"), {"username": name, "password": password}).status_code

    assert [(sign_in("olive", "typo"), sign_in("olive")) for _ in range(6)] == [(200, 302)] * 6
    for _ in range(5):
        sign_in("olive", "a guess")
        assert sign_in("vera") == 302
    assert sign_in("olive") == 429


def test_signing_out_leads_to_signing_in(operator):
    assert "Sign out" in operator.get(reverse("home")).text
    page = operator.post(reverse("admin:logout"), follow=True).text
    assert ("Sign in" in page, "Log in" in page) == (True, False)
