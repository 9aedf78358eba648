"""What the tests of posts share."""

from clips.editing.spans import Span
from clips.models import Clip, Event
from clips.storage import store
from highlights import by_hand
from tests.support.footage import ANIMAL, scene

PIECE = 2**18


def add_highlight(driver, tmp_path, number):
    path = scene(tmp_path / f"{number}.mp4", 12, (ANIMAL, 0, 12), fps=2, seed=number)
    clip = Clip.objects.get(pk=driver.process(path, str(number))["clip"])
    by_hand.pick(clip, Span(0, 2))
    driver.drain()
    return clip.highlights.get()


def wide_file(highlight):
    return store.read(highlight.key_of("horizontal.mp4"))


def news():
    return list(Event.objects.filter(kind="post").values_list("description", flat=True))
