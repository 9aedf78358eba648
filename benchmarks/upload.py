"""The web server's peak memory after a small upload, and after a 4 GB one that is then downloaded.

usage: python -m benchmarks.upload
"""

import tempfile
from pathlib import Path

from tests.support.home import Home, peak_memory

with tempfile.TemporaryDirectory() as scratch:
    home = Home.with_fakes(Path(scratch, "home"))
    with home.up() as running, running.browser() as (session, site):
        for size in (4 * 10**6, 4 * 2**30 + 1):
            with Path(scratch, "video.mp4").open("w+b") as file:
                file.truncate(size)
                headers = {"X-CSRFToken": session.cookies["csrftoken"]}
                taken = session.put(
                    f"{site}/admin/upload/file?area=1&path=a.mp4", file, headers=headers
                ).json()
            with session.get(f"{site}/originals/{taken['clip']}", stream=True) as download:
                assert sum(map(len, download.iter_content(1 << 20))) == size
            peak = peak_memory(running.service("uvicorn"))
            print(f"After {size / 1e6:,.0f} MB in and out: {peak / 1e6:.0f} MB")
