"""The HTTP API, version 1, and the websocket that carries events."""
