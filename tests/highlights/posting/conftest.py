import os

import pytest

from highlights.models import Highlight, Post
from highlights.posting import orders
from streaming.youtube import uploads
from tests.support.database import built_once
from tests.support.footage import stored_path
from tests.support.google.posts import PIECE, add_highlight
from tests.support.google.using import connect, work_on_posts


@pytest.fixture
def highlight(google, driver, tmp_path, small_outputs, monkeypatch):
    """The first two seconds of its clip. Its wide file takes several pieces."""
    monkeypatch.setattr(uploads, "PIECE_BYTES", PIECE)
    built_once(driver.area, lambda: add_highlight(driver, tmp_path, 0))
    row = Highlight.objects.get()
    with stored_path(row.key_of("horizontal.mp4")).open("ab") as file:
        file.write(os.urandom(4 * PIECE))
    connect(google)
    return row


@pytest.fixture
def posted(highlight, google):
    orders.post_highlight(highlight, "wide", "public")
    work_on_posts()
    assert google.channel.privacies() == ["public"]
    return Post.objects.get()
