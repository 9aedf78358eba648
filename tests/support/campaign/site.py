"""The machines and servers that a campaign strikes, and an operator at their console."""

import json
import threading
import time
from contextlib import suppress

import psutil
import requests

from tests.support.campaign.shifted_clock import shifted_clock
from tests.support.home import Home, Running, alive
from tests.support.listeners import Hook
from tests.support.receiver import Receiver
from tests.support.servers import shared_services

# The rules keep no discarded footage, and only the last few originals.
SET_UP = """
import json
from django.contrib.auth.models import User
from django.test import Client
from clips.models import SiteTuning
from streaming.models import Channel
from wildlife_site.delivery.models import Webhook
from wildlife_site.ops.models import RetentionRule
SiteTuning(overrides=dict(settle_s=1, vertical_highlights=False, highlights={highlights})).save()
Channel.change(switched_on=True, reruns=True, rerun_gap_min=0, video_kbps=1000)
Webhook.objects.create(address="http://{hook}")
RetentionRule.objects.create(kind="discarded", gigabytes=1e-9)
RetentionRule.objects.create(kind="originals", gigabytes=0.0005)
(client := Client()).force_login(User.objects.create_superuser("olive"))
print(json.dumps({{name: cookie.value for name, cookie in client.cookies.items()}}))
"""
CSRF_TOKEN = "x" * 32


class Machine:
    """Whatever ends its `up`, it is started again, as systemd would."""

    def __init__(self, home, disk, arguments):
        self.home, self.disk, self._arguments = home, disk, arguments
        self.running = Running(home, arguments)

    def restart_if_down(self):
        if self.running.process.poll() is not None:
            self.running = Running(self.home, self._arguments)

    def processes(self):
        with suppress(psutil.NoSuchProcess):
            return alive([self.running.process, *self.running.children()])
        return []


class Site:
    def __init__(self, stack, folder, *, is_shared, highlights):
        self.folder, self.gaps, self.latest_fault = folder, [], ""
        self.receiver, self.hook = (
            stack.enter_context(Receiver(folder / "receiver")),
            stack.enter_context(Hook()),
        )
        self.shift_clock = stack.enter_context(shifted_clock())
        self.servers = stack.enter_context(shared_services()) if is_shared else None
        variables = {"WILDLIFE_RTMP_URL": self.receiver.url, "FAILING_QUERY": str(folder / "failing-query")}
        variables |= self.servers.variables if is_shared else {}
        roles = (
            ["web,sources,cpu", "gpu", "stream", "stream"] if is_shared else ["web,sources,cpu,gpu,stream"]
        )
        homes = [Home.with_fakes(folder / f"home-{number}", **variables) for number in range(len(roles))]
        self.home, self.query = homes[0], (self.servers.postgres if is_shared else homes[0]).query
        set_up = SET_UP.format(hook=self.hook.address, highlights=highlights)
        self._cookies = json.loads(self.home.python(set_up)) | {"csrftoken": CSRF_TOKEN}
        self.machines = [
            Machine(home, stack.enter_context(home.small_disk("600m")), ["--role", machine])
            for home, machine in zip(homes, roles, strict=True)
        ]
        self._ended, self._watcher = threading.Event(), threading.Thread(target=self._watch)
        self._watcher.start()

    def stop(self):
        self._ended.set()
        self._watcher.join()
        for machine in self.machines:
            machine.running.stop()

    def act(self, action, **fields):
        """As the console's scripts do. Returns the status, or None for no answer."""
        address = f"http://127.0.0.1:{self.machines[0].running.port}/admin/do/{action}"
        headers = {"Accept": "application/json", "X-CSRFToken": CSRF_TOKEN}
        with suppress(requests.RequestException):
            answer = requests.post(address, fields, headers=headers, cookies=self._cookies, timeout=40)
            return answer.status_code
        return None

    def _watch(self):
        """Restarts each `up` that has ended, and notes the channel's gaps, each with the fault before it."""
        received, grew_at, before_it = 0, None, ""
        while not self._ended.wait(0.1):
            for machine in self.machines:
                machine.restart_if_down()
            if (now := self.receiver.received_bytes()) != received:
                if grew_at and time.monotonic() - grew_at > 1:
                    self.gaps.append((time.monotonic() - grew_at, before_it))
                received, grew_at = now, time.monotonic()
            elif grew_at and time.monotonic() - grew_at < 1:
                before_it = self.latest_fault
