"""Homes with the real models and default settings, for this code and for a checkout of the last release."""

from benchmarks import HOME
from tests.support.home import ROOT, Home


def side_by_side(release):
    checkouts = {"Today": ROOT} | ({"The release": release.resolve()} if release else {})
    homes = {
        name: Home(HOME / name.split()[-1].lower(), PYTHONPATH=str(code)) for name, code in checkouts.items()
    }
    for home in homes.values():
        home.run("models")
    return homes
