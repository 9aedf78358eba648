import errno
import shlex
import socket
import time
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from ipaddress import ip_address
from itertools import chain
from pathlib import Path
from typing import Any

import psutil
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError
from django.db import InterfaceError, OperationalError, connection

from clips.errors import Outage
from clips.inference import choice
from clips.models import Area
from clips.storage import scratch
from streaming.models import validate_rtmp_url
from wildlife_site.ops.processing.reports import FinishedFiles
from wildlife_site.ops.supervisor import startup
from wildlife_site.ops.supervisor.model_setup import ModelSetUp
from wildlife_site.ops.supervisor.programs import Role, programs_for
from wildlife_site.ops.supervisor.services import Services
from wildlife_site.web import access

ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def roles_in(text: str) -> list[Role]:
    try:
        return [Role(word) for word in text.lower().replace(",", " ").split() or [text]]
    except ValueError:
        raise ArgumentTypeError(f"the roles are {', '.join(Role)}") from None


class Command(BaseCommand):
    help = "Start everything: Redis, the workers, the sources, the channel and the console."
    requires_system_checks = []  # they would load every page

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.allow_abbrev = False  # `wildlife` looks for --demo before Django starts
        parser.add_argument(
            "folder", nargs="?", type=Path, help="take in this folder too, leaving it unchanged"
        )
        parser.add_argument(
            "--demo", action="store_true", help="show it working on sample footage, in a home of its own"
        )
        parser.add_argument(
            "--host", default="127.0.0.1", help="0.0.0.0 opens the console to the home network"
        )
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--role",
            dest="roles",
            type=roles_in,
            action="extend",
            metavar="ROLE",
            help=f"run only a part: {', '.join(Role)}; or several, as in web,stream",
        )

    def handle(
        self, *args: Any, folder: Path | None, demo: bool, host: str, port: int, **options: Any
    ) -> None:
        roles = options["roles"] or list(Role)
        if folder and not folder.is_dir():
            raise CommandError(f"{folder} is not a folder. For single files, use `wildlife process`.")
        if (folder and Role.SOURCES not in roles) or (demo and options["roles"]):
            raise CommandError("A folder needs the role sources, and the demo needs every role.")
        startup.require_all_shared_or_none(roles)
        startup.require_programs()
        with suppress(KeyboardInterrupt), Services() as services, ExitStack() as stack:
            services.claim_or_refuse()
            if Role.WEB in roles:
                _require_free(host, port)
            _check_rtmp_url()
            startup.require_a_sound_database()
            set_up = stack.enter_context(ModelSetUp(roles, self._say))
            area, news = Area.objects.default(), FinishedFiles()
            programs = set_up.hold_workers(programs_for(roles, host, port, folder and folder.resolve()))
            host_names = [*settings.ALLOWED_HOSTS, *map(_in_url, [host, *_own_addresses(host)])]
            services.start(programs, {"WILDLIFE_ALLOWED_HOSTS": ",".join(host_names)})
            address = ANY_ADDRESS.get(host, host)
            if Role.WEB in roles:
                services.wait_until(lambda: _accepts(address, port), "The console")
            urls = [f"http://{_in_url(place)}:{port}/" for place in (address, *_on_the_network(host))]
            self._welcome(roles, [settings.PUBLIC_URL] if settings.PUBLIC_URL else urls, area)
            if not set_up.is_finished:
                self._say("\nThe models are being set up. Footage can be added now, and waits for them.")

            def look_after() -> None:
                services.check()
                with _carrying_on():
                    set_up.step()

            if demo:
                from wildlife_site.ops.processing import demo as demonstration

                demonstration.run(urls[0], self._say, look_after)
                news = FinishedFiles()
            while True:
                look_after()
                with _carrying_on():
                    scratch.remove_abandoned()
                with _carrying_on():
                    for line in news.lines():
                        self._say(line)
                time.sleep(settings.OFTEN_S)

    def _welcome(self, roles: list[Role], urls: list[str], area: Area) -> None:
        part = "" if set(roles) == set(Role) else f" as {', '.join(roles)}"
        lines = [f"\nWildlife Pipeline is running{part}. Press Ctrl-C to stop it.\n"]
        if part and not settings.STORAGE:
            lines.append("  It works alone: no shared database, Redis or storage is set.")
        if Role.WEB in roles:
            lines.append(f"  Console:  {urls[0]}")
            lines += [f"            {url}   (from other devices)" for url in urls[1:]]
            if password := startup.ensure_an_admin():
                lines.append(f"  Username: {startup.FIRST_ADMIN}")
                lines.append(f"  Password: {password}   (shown only this once)")
            else:
                admin = access.active_superusers().earliest("pk").username
                reset = startup.command_line(f"changepassword {shlex.quote(admin)}")
                lines.append(f"  To reset the password: {reset}")
        if Role.SOURCES in roles:
            lines.append(f"  Inbox:    {area.inbox_path}   (files put here are moved into the library)")
        lines.append(f"  Logs:     {settings.HOME / 'logs'}")
        if stand_ins := choice.stand_ins():
            lines.append(f"  Simpler models: {'; '.join(stand_ins)}. The System page can fetch better ones.")
        self._say("\n".join(lines))

    def _say(self, line: str) -> None:
        with suppress(OSError):  # a full disk or a closed pipe is no reason to stop the services
            self.stdout.write(line)
            self.stdout.flush()


@contextmanager
def _carrying_on() -> Iterator[None]:
    """Neither a full disk nor a database that is away may stop the services."""
    try:
        with suppress(Outage, OSError):
            yield
    except (OperationalError, InterfaceError):
        connection.close()


def _check_rtmp_url() -> None:
    try:
        if settings.RTMP_URL:
            validate_rtmp_url(settings.RTMP_URL)
    except ValidationError as error:
        raise CommandError(f"WILDLIFE_RTMP_URL: {error.messages[0]}") from None


def _require_free(host: str, port: int) -> None:
    if not 0 < port < 65536:
        raise CommandError("--port must be from 1 to 65535.")
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        in_use = f"Port {port} is already in use. Choose another, such as --port {port + 1}."
        other = f"The console cannot listen on {host}, port {port}: {error.strerror}."
        raise CommandError(in_use if error.errno == errno.EADDRINUSE else other) from error


def _accepts(address: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((address, port), timeout=1):
        return True
    return False


def _own_addresses(host: str) -> list[str]:
    """All of this machine's, if the console listens on all of them."""
    listed = chain(*psutil.net_if_addrs().values()) if host in ANY_ADDRESS else ()
    return [
        own.address.partition("%")[0] for own in listed if own.family in (socket.AF_INET, socket.AF_INET6)
    ]


def _on_the_network(host: str) -> list[str]:
    """The addresses that are worth typing into a phone."""
    own = (ip for ip in map(ip_address, _own_addresses(host)) if ip.version == ip_address(host).version)
    return [str(ip) for ip in own if not (ip.is_loopback or ip.is_link_local)]


def _in_url(address: str) -> str:
    return f"[{address}]" if ":" in address else address
