from importlib import import_module
from pkgutil import iter_modules

from wildlife_site.console import pages, routes

# Each view adds its own address as it is imported.
for module in iter_modules(pages.__path__):
    import_module(f"{pages.__name__}.{module.name}")

urlpatterns = routes.urlpatterns
