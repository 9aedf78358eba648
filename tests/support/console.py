"""Uses the console's actions as its scripts do."""

import re
from html import unescape

from asgiref.sync import async_to_sync
from django.contrib.auth.models import Group, User
from django.test import Client
from django.urls import reverse

from clips.models import Rerun
from clips.pipeline import reruns
from clips.publishing import reconciler
from wildlife_site.console import settings_file
from wildlife_site.ops.disk import retention


def signed_in(name, group=None):
    user = User.objects.create_user(name, password="a long password", is_staff=True)
    user.groups.set(Group.objects.filter(name=group))
    client = Client()
    client.force_login(user)
    client.user = user
    return client


def _post(client, action, arguments, fields):
    return client.post(reverse(action, args=arguments), fields, headers={"Accept": "application/json"})


def act(client, action, /, *arguments, **fields):
    """Whatever it does, it must leave nothing in the public folders that may no longer go out."""
    response = _post(client, action, arguments, fields)
    assert response.status_code == 200, response.text
    assert not [kind.model for kind in reconciler.public_files() if kind.misplaced(None)[0]]
    return response.json()


def refused(client, action, /, *arguments, **fields):
    response = _post(client, action, arguments, fields)
    assert response.status_code in (400, 409), response.text
    return response.json()["message"]


def body(response):
    async def read():
        return b"".join([chunk async for chunk in response.streaming_content])

    return async_to_sync(read)() if response.streaming else response.content


def catch_up(driver):
    """Also the re-runs that `recovery` starts."""
    driver.drain()
    while Rerun.objects.exists():
        reruns.start_some()
        driver.drain()


def apply_rules_with_a_second_look(driver):
    retention.apply_rules()
    catch_up(driver)
    retention.apply_rules()


def hidden_fields(response):
    """What a browser would send back with the page's form, besides what is typed."""
    return {
        name: unescape(value)
        for name, value in re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', response.text)
    }


def import_settings(text):
    settings_file.load(text, agreed=settings_file.digest(settings_file.load(text)))
