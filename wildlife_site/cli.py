"""The `wildlife` command: Django's `manage.py`, with a home that is ready for it."""

import os
import sqlite3
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import DatabaseError

from wildlife_site import home

USAGE = """usage: wildlife COMMAND [--help]

  up           start everything, and keep running
  service      install or uninstall: start it at every boot
  process      run files or folders through the pipeline, and wait
  import_card  copy an SD card's videos into the library
  audit        compare the library's files with its records
  search       find published clips by name, note or description
  render_file  make a film
  report       count each species' visits to each camera
  export       write a website, tagged photos, or the sightings for other tools
  models       set up and list the models
  evaluate     score the models on your own footage
  doctor       check this machine, and say how to mend each fault
  backup       save the records and settings, and perhaps the media
  restore      put a backup back
  move         move this home to PostgreSQL and a bucket, for several machines
  help         list Django's own commands too"""
# The home is set up for these commands first, so they work on one that has never been used.
WORK_WITHOUT_MEDIA = {"up", "service", "models", "createsuperuser", "changepassword"}
NEED_MEDIA = {
    "audit",
    "evaluate",
    "export",
    "import_card",
    "move",
    "process",
    "render_file",
    "report",
    "search",
    "shell",
}
SQLITE_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "wildlife_site.settings"
    command, *arguments = sys.argv[1:] or ["--help"]
    if command in ("-h", "--help"):
        print(USAGE)
        return
    if command == "up" and "--demo" in arguments:
        home.switch_to_demo()
    if command == "service" and os.environ.get("SUDO_USER") and not os.geteuid():
        sys.exit("Run it without sudo, or it would use root's home. It asks for your password itself.")
    try:
        if command != "help" and not {"-h", "--help"} & {command, *arguments}:
            _prepare(command)
        execute_from_command_line(["wildlife", *sys.argv[1:]])
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except DatabaseError as error:
        if getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF not in SQLITE_DAMAGE:
            raise
        sys.exit(home.about_damaged_database(str(error)))
    except KeyboardInterrupt:
        sys.exit(130)


def _prepare(command: str) -> None:
    try:
        home.create()
    except OSError as error:
        raise ImproperlyConfigured(f"The home {home.location()} cannot be used: {error.strerror}.") from error
    if command in WORK_WITHOUT_MEDIA | NEED_MEDIA:
        django.setup()
        from wildlife_site.ops.supervisor.startup import prepare_home

        prepare_home(may_lack_media=command in WORK_WITHOUT_MEDIA)


if __name__ == "__main__":
    main()
