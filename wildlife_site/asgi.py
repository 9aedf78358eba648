from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application
from django.urls import path, re_path

django_application = get_asgi_application()

# These import models, so Django must be set up first.
from wildlife_site.api.socket import EventConsumer  # noqa: E402
from wildlife_site.console import live  # noqa: E402
from wildlife_site.web.request_bodies import BodyGuard  # noqa: E402

websockets = URLRouter([path("api/v1/events", EventConsumer.as_asgi()), re_path("", live.websockets)])
application = ProtocolTypeRouter({"http": BodyGuard(django_application), "websocket": websockets})
