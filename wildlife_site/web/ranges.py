"""Sends a file, or the part of it that was asked for, in constant memory."""

import re
from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial

from asgiref.sync import sync_to_async
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.cache import get_conditional_response
from django.utils.crypto import salted_hmac
from django.utils.http import content_disposition_header

from clips.storage import store
from streaming.compilation.files import has_its_video, video_path
from streaming.models import Compilation
from wildlife_site.web.media_types import media_type

CHUNK_BYTES = 1 << 20
BYTE_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})")


def send_stored(request: HttpRequest, key: str, name: str, version: str = "") -> HttpResponseBase:
    """Give a `version` if the key can come to hold something else."""
    if (size := store.size(key)) is None:
        raise Http404
    return _send(request, name, key + version, size, partial(store.read, key))


def send_compilation(request: HttpRequest, compilation: Compilation, name: str = "") -> HttpResponseBase:
    name = name or str(compilation)
    if compilation.key:
        return send_stored(request, compilation.key, name)
    if not has_its_video(compilation):
        raise Http404
    path, size = video_path(compilation), compilation.size

    def read(start: int, count: int) -> bytes:
        with path.open("rb") as file:
            file.seek(start)
            return file.read(count)

    return _send(request, name, str(path), size, read)


def send_as_made(chunks: Iterator[bytes], name: str) -> StreamingHttpResponse:
    # Under ASGI, Django would read a plain iterator whole before it sent any.
    async def one_by_one() -> AsyncIterator[bytes]:
        while (chunk := await sync_to_async(lambda: next(chunks, None))()) is not None:
            yield chunk

    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(one_by_one(), media_type(name), headers=headers)


def _send(
    request: HttpRequest, name: str, identity: str, size: int, read: Callable[[int, int], bytes]
) -> HttpResponseBase:
    """Django's FileResponse cannot seek, and under ASGI it is read whole into memory."""
    # A browser may keep it, but must ask each time, since the clip may have been pulled.
    etag = f'"{salted_hmac("etag", ascii((identity, size))).hexdigest()}"'
    headers = {"Accept-Ranges": "bytes", "Cache-Control": "private, no-cache", "ETag": etag}
    if unchanged := get_conditional_response(request, etag):
        return HttpResponse(status=unchanged.status_code, headers=headers)
    if "download" in request.GET:
        headers["Content-Disposition"] = content_disposition_header(True, " ".join(name.split())) or ""

    start, stop = 0, size
    asked = BYTE_RANGE.fullmatch(request.headers.get("Range", ""))
    if asked and any(asked.groups()) and request.headers.get("If-Range", etag) == etag:
        first, last = asked.groups()
        start = int(first) if first else max(0, size - int(last))
        stop = min(size, int(last) + 1) if first and last else size
        if start >= stop:
            return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"

    async def chunks() -> AsyncIterator[bytes]:
        for at in range(start, stop, CHUNK_BYTES) if request.method == "GET" else ():
            yield await sync_to_async(read, thread_sensitive=False)(at, min(CHUNK_BYTES, stop - at))

    return StreamingHttpResponse(
        chunks(),
        status=206 if "Content-Range" in headers else 200,
        content_type=media_type(name),
        headers=headers | {"Content-Length": str(stop - start)},
    )
