from io import StringIO

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from PIL import Image

from clips.models import Clip
from species.evaluation import folders
from tests.support.footage import ANIMAL, PERSON, SLEEVE, VEHICLE, patch, scene, texture


def evaluate(folder):
    call_command("evaluate", folder, stdout=(said := StringIO()))
    return said.getvalue().splitlines()[3:]


def test_each_kind_of_mistake_is_counted_and_listed(area, tmp_path):
    folder = tmp_path / "sorted"
    for name, visitors in {
        "People/found.mp4": [(PERSON, 0, 4)],
        "People/by the witness alone.mp4": [(SLEEVE, 1, 4)],
        "People/missed.mp4": [(VEHICLE, 1, 2)],
        "empty/wind.MP4": [],
        "Foxes/night/right.mp4": [(ANIMAL, 0, 4)],
        "red_fox/broader.mp4": [(ANIMAL, 0, 4)],
        "red_fox/missed.mp4": [],
        "badger/wrong.mp4": [(ANIMAL, 0, 4)],
        "animals/cut.mp4": [(ANIMAL, 0, 4), (PERSON, 2, 3)],
    }.items():
        scene(folder / name, 4, *visitors)
    Image.fromarray(patch(texture((160, 96)), ANIMAL, 0.1, 0.3)).save(folder / "Foxes/photo.png")
    (folder / "empty/broken.jpg").write_text("not a photo")
    (folder / "empty/._litter.mp4").touch()
    assert evaluate(folder) == [
        "People missed: 1 of 3 (33%)",
        "Animals missed: 1 of 6 (17%)",
        "Animals cut for a person or a vehicle: 1 of 6 (17%)",
        "Empty files kept: 0 of 1 (0%)",
        "Files given the right name: 2 of 5 (40%)",
        "Of all names shown, true but too broad: 1 of 4 (25%)",
        "Of all names shown, wrong: 1 of 4 (25%)",
        "Files that could not be read, and are not counted: 1",
        "",
        "Look at these:",
        "  People/missed.mp4: the person was missed.",
        "  animals/cut.mp4: the animal was cut, as a person or a moving vehicle was seen.",
        "  badger/wrong.mp4: it was named Fox.",
        "  empty/broken.jpg: it could not be read. "
        "This is not a video or a photo, or it is too damaged to be recognised.",
        "  red_fox/missed.mp4: the animal was missed.",
    ]
    assert not Clip.objects.exists()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("loose.mp4", "Nothing says what loose.mp4 shows"),
        ("badgre/a.mp4", "The folder “badgre” is not understood"),
        ("fox/notes.txt", "No videos or photos were found"),
    ],
)
def test_a_folder_that_is_not_sorted_is_refused_at_once(area, tmp_path, name, message):
    (path := tmp_path / "sorted" / name).parent.mkdir(parents=True)
    path.touch()
    with pytest.raises(CommandError, match=message):
        evaluate(tmp_path / "sorted")


def test_everyday_names_are_known_and_every_unknown_one_is_named(area, tmp_path):
    def sort_into(*names):
        for name in names:
            (tmp_path / "sorted" / name).mkdir(parents=True)
            (tmp_path / "sorted" / name / "a.jpg").touch()
        return folders.examples_in(tmp_path / "sorted", area)

    assert [item.taxon.name for item in sort_into("Cows", "mountain_lion")] == ["Cattle", "Cougar"]
    with pytest.raises(ValidationError, match=r"“cuogar”.*“peple”"):
        sort_into("cuogar", "peple")
