from channels.routing import ProtocolTypeRouter
from django.core.asgi import get_asgi_application

django_application = get_asgi_application()

# These import models, so Django must be set up first.
from wildlife_site.console.bodies import BodyGuard  # noqa: E402
from wildlife_site.console.live import websockets  # noqa: E402

application = ProtocolTypeRouter({"http": BodyGuard(django_application), "websocket": websockets})
