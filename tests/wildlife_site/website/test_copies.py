"""The website in a folder or a bucket."""

import shutil
import threading

import boto3
import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError
from django.urls import reverse
from django.utils import timezone

from clips import folders
from clips.bucket_address import BucketAddress
from clips.models import Clip
from clips.publishing import pulls
from species.models import Sighting, Species
from streaming.compilation.orders import Order
from streaming.compilation.service import make_compilation
from tests.support.console import act, catch_up, refused
from tests.support.footage import ANIMAL
from tests.support.photos import photo
from tests.support.servers import PASSWORD, S3
from tests.support.website import (
    BADGER,
    FOX_PAGE,
    broken_links,
    export,
    files_in,
    keep,
    pictures_in,
    words_of,
)
from wildlife_site.ops.backups.safeguards import website as safeguards
from wildlife_site.ops.monitoring import health
from wildlife_site.website import copies, places
from wildlife_site.website.choosing import Chooser
from wildlife_site.website.models import Copy


def test_a_pull_or_a_marked_person_leaves_the_folder_and_nothing_else_does(
    two_photos, driver, operator, site
):
    (site / "pictures").mkdir(parents=True)
    (site / "pictures/mine.jpg").write_text("mine")
    step = keep(site)
    step()
    whole = files_in(site)
    assert len(list(site.glob("pictures/*"))) == 5

    two_photos[0].as_queryset().update(pulled_at=timezone.now())  # even with no news of it
    step()
    files = files_in(site)
    assert (len(whole.keys() - files.keys()), broken_links(files)) == (2, set())
    assert "1 visit," in words_of(files["index.html"])
    pulls.restore(Clip.objects.all())
    step()
    assert files_in(site) == whole

    act(
        operator, "judge_sightings", do="person", sighting=list(Sighting.objects.values_list("pk", flat=True))
    )
    step()
    assert ([path.name for path in site.glob("pictures/*")], (site / FOX_PAGE).exists()) == (
        ["mine.jpg"],
        False,
    )
    catch_up(driver)
    act(operator, "remove_website_copy", Copy.objects.get().pk)
    step()
    assert ([path.name for path in site.rglob("*")], Copy.objects.count()) == (["pictures", "mine.jpg"], 0)


def test_a_new_clip_rewrites_only_the_pages_that_it_changes(two_photos, driver, tmp_path, site, monkeypatch):
    two_photos[1].sightings.update(species=Species.objects.for_names(*BADGER))
    step, written, write = keep(site), [], places.Folder.write
    step()
    monkeypatch.setattr(places.Folder, "write", lambda *given: written.append(given[1]) or write(*given))
    step()
    assert written == []
    driver.process(photo(tmp_path / "new.jpg", 3 * 86400, ANIMAL, seed=3), "Den")
    step()
    assert {name for name in written if name[0] != "." and "/" not in name} == {
        *("index.html", "feed.xml", "species.html", FOX_PAGE)
    }
    assert len([name for name in written if "/" in name]) == 2


def test_a_pull_does_not_wait_for_a_film_that_is_being_sent(two_photos, site, small_outputs, monkeypatch):
    make_compilation(Order(10))
    may_end, write = threading.Event(), places.Folder.write
    monkeypatch.setattr(
        places.Folder,
        "write",
        lambda *given: (not given[1].endswith(".mp4") or may_end.wait()) and write(*given),
    )
    keeper = copies.Keeper(copies.add(str(site), ""), Chooser())
    try:
        while not keeper._writer.is_sending:
            keeper.step()
        assert broken_links(files_in(site)) == set()
        pulls.pull(Clip.objects.all())
        keeper.step()
        assert pictures_in(files_in(site)) == []
    finally:
        may_end.set()
    while keeper._writer.is_sending:
        keeper.step()
    assert not list(site.glob("films*"))


def test_someone_elses_file_is_never_replaced_and_lost_files_come_back(clip, site, area, settings):
    site.mkdir()
    (site / "index.html").write_text("mine")
    with pytest.raises(CommandError, match="is not ours"):
        export(site)
    with pytest.raises(ValidationError, match="is not ours"):
        copies.add(str(site), "")
    assert [path.name for path in site.iterdir()] == ["index.html"]
    whole = export(site, "--overwrite")
    shutil.rmtree(site / "pictures")
    (site / "index.html").unlink()
    assert export(site) == whole

    for folder in (settings.HOME, settings.MEDIA_ROOT / "site", area.inbox_path):
        with pytest.raises(CommandError, match="overlaps"):
            export(folder)
    copies.add(str(site), "")
    assert "website" in folders.danger_to(site / "inbox")


def test_a_page_that_the_user_has_replaced_is_theirs_and_holds_up_no_other(clip, site, operator):
    step = keep(site)
    step()
    (site / "species.html").write_text("mine")
    pulls.pull(Clip.objects.all())
    step()
    assert "No animal" in words_of(files_in(site)["index.html"])
    assert "species.html is there" in Copy.objects.get().error
    act(operator, "remove_website_copy", Copy.objects.get().pk)
    step()
    assert files_in(site) == {"species.html": b"mine"}


def test_trouble_in_removing_is_reported_until_it_is_over(clip, site, operator):
    def troubles():
        return [own.trouble_text for own in health.assess().troubles if own.kind == "website"]

    step = keep(site)
    step()
    unplugged = site.rename(site.with_name("unplugged"))
    pulls.pull(Clip.objects.all())
    step()
    assert ["a clip that was taken down may still be on it" in text for text in troubles()] == [True]
    assert "Is its drive plugged in?" in operator.get(reverse("website")).text
    unplugged.rename(site)
    step()
    assert (troubles(), pictures_in(files_in(site))) == ([], [])


@pytest.mark.slow
def test_a_bucket(two_photos, operator, settings):
    with S3() as server:
        address = BucketAddress.parse(server.url)
        s3 = boto3.Session("key", PASSWORD, region_name="us-east-1").client(
            "s3", endpoint_url=address.endpoint
        )
        assert "NoSuchBucket" in refused(operator, "add_website_copy", place=server.url)
        s3.create_bucket(Bucket="wildlife")
        s3.put_bucket_versioning(Bucket="wildlife", VersioningConfiguration={"Status": "Enabled"})
        s3.put_object(Bucket="wildlife", Key="a-prefix/pictures/mine.jpg", Body=b"mine")

        def versions():
            return s3.list_object_versions(Bucket="wildlife", Prefix="a-prefix/pictures/")["Versions"]

        step = keep(server.url)
        step()
        home = s3.head_object(Bucket="wildlife", Key="a-prefix/index.html")
        assert (home["ContentType"], len(versions())) == ("text/html; charset=utf-8", 5)
        assert PASSWORD not in operator.get(reverse("website")).text + str(safeguards.read())
        pulls.pull(Clip.objects.all())
        step()
        assert [version["Key"] for version in versions()] == ["a-prefix/pictures/mine.jpg"]

        settings.STORAGE = address
        with pytest.raises(ValidationError, match="holds your originals"):
            copies.add(server.url.replace("a-prefix", "public"), "")
