import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from clips.editing.tuning import Tuning
from clips.models import Area, SiteTuning
from streaming.models import Channel, Destination
from tests.support.console import hidden_fields, import_settings
from wildlife_site.console import settings_file, settings_reading


def post_area(client, area, **fields):
    base = {"name": area.name, "time_zone": area.time_zone, "inbox": area.inbox}
    response = client.post(reverse("admin:clips_area_change", args=[area.pk]), base | fields)
    area.refresh_from_db()
    return response


def test_an_area_overrides_only_what_is_filled_in(area, operator):
    SiteTuning().save()
    operator.post(
        reverse("admin:clips_sitetuning_change", args=[1]), {"keep_after_s": 9, "cut_shake": "False"}
    )
    post_area(operator, area, keep_before_s=0, unwanted_sounds="Dogs; power tools")
    assert area.overrides == {"keep_before_s": 0, "unwanted_sounds": ["dog", "power_tool"]}
    tuning = area.tuning()
    assert (tuning.keep_before_s, tuning.keep_after_s, tuning.cut_shake, tuning.min_kept_s) == (
        0,
        9,
        False,
        3,
    )


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"person_confidence": 0.99}, "less than or equal to 0.8"),
        ({"person_buffer_s": "nan"}, "Enter a number"),
        ({"unwanted_sounds": "cats"}, "aircraft"),
        ({"inbox": "~nobodyy/cam"}, "folder on this machine"),
        ({"inbox": "smb://nas/cam"}, "folder on this machine"),
        ({"latitude": 50}, "both latitude and longitude"),
        ({"species_list": "Red Focks"}, "Line 1"),
        ({"never_aired": "Owl\nLinx"}, "Line 2"),
        ({"highlight_species": "Linx"}, "Line 1"),
        ({"time_zone": "Mars/Olympus"}, "Europe/London or"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(area, operator, fields, words):
    assert words in post_area(operator, area, **fields).text
    assert area.overrides == {}


def test_bad_settings_cannot_be_saved_around_the_form(area):
    area.overrides = {"person_bufer_s": 4}
    with pytest.raises(ValidationError, match="person_bufer_s"):
        area.save()


def test_migrations_are_complete(db):
    call_command("makemigrations", "--check", "--dry-run")


def test_a_stream_key_goes_in_and_never_comes_out(area, operator):
    add = reverse("admin:streaming_destination_add")
    assert operator.get(add).context["adminform"].form["reruns"].value() is True
    form = {"name": "YouTube", "enabled": "on", "reruns": "on", "key": "sekrit"}
    refused = operator.post(add, form | {"address": "https://127.0.0.1/live2"})
    assert "must look like rtmp://" in refused.text
    saved = operator.post(add, form | {"address": " rtmps://127.0.0.1/live2/ "}, follow=True)

    change = reverse("admin:streaming_destination_change", args=[Destination.objects.get().pk])
    operator.post(change, form | {"key": "sekrit2"})
    operator.post(change, {"name": "Tube", "enabled": "on", "reruns": "on"})
    assert (Destination.objects.get().secret_url, Channel.load().reruns) == (
        "rtmps://127.0.0.1/live2/sekrit2",
        True,
    )
    pages = [
        refused,
        saved,
        operator.get(change),
        operator.get(change.replace("/change/", "/history/")),
    ]
    assert not any("sekrit" in page.text for page in pages)


def test_every_setting_shows_its_help_and_default(area, operator):
    for url in (
        reverse("admin:clips_sitetuning_changelist"),
        reverse("admin:clips_area_change", args=[area.pk]),
    ):
        form = operator.get(url, follow=True).context["adminform"].form
        assert all("Default: " in form.fields[name].help_text for name in Tuning.model_fields)
    assert form.fields["keep_after_s"].help_text == "Seconds kept after an animal. Default: 4."


def everything():
    areas = Area.objects.values("name", "overrides", *settings_file.AREA_FIELDS)
    return SiteTuning.tuning(), list(areas)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_export_brings_everything_back_after_a_preview(area, operator, encoding):
    area.name, area.latitude, area.longitude = "No: 'Côte' #1", 51.123456, -0.5
    area.species_list, area.overrides = (
        "Red Fox\nQuokka, Setonix brachyurus",
        {"unwanted_sounds": [], "cut_shake": False},
    )
    area.save()
    SiteTuning(
        overrides={"keep_after_s": 9, "highlight_species": "Owl\nFox", "replacement": "filler_only"}
    ).save()
    Destination.objects.create(name="Tube", url="rtmp://127.0.0.1/live", stream_key="sekrit")
    before, exported = everything(), operator.get(reverse("export_settings")).text
    assert "sekrit" not in exported
    assert settings_file.load(exported) == []

    Area.objects.all().delete()
    SiteTuning(overrides={"min_kept_s": 7}).save()
    file = SimpleUploadedFile("settings.txt", exported.replace("\n", "\r\n").encode(encoding))
    preview = operator.post(reverse("import_settings"), {"file": file})
    assert "Every area, min_kept_s: 7 to 3" in map(str, preview.context["changes"])
    assert not Area.objects.exists()
    operator.post(reverse("import_settings"), hidden_fields(preview) | {"apply": ""})
    assert everything() == before


@pytest.mark.parametrize(
    "text",
    [
        "settings:\n  keep_after_s: 6.5\n  cut_shake: false\n  unwanted_sounds: [dog, power_tool]",
        "My camera settings\n\nKeep after (s): 6,5\n\nCUT-SHAKE: No\nUnwanted sounds: Dogs; power tools\n",
        "Settings:\n\tkeep_after_s: “6.5”\n\tcut_shake: OFF\n\tunwanted_sounds:\n\t- dog\n\t- power_tool",
        "settings:\n\xa0 keep_after_s:\xa06.5\n  cut_shake: no\n  unwanted_sounds: dog, power_tool",
        "---\n    keep_after_s: 6.5\n    cut_shake: no # for now\n    unwanted_sounds: dog, power_tool\n",
        '{"settings": {"keep_after_s": 6.5, "cut_shake": false, "unwanted_sounds": ["dog", "power_tool"]}}',
    ],
)
def test_settings_are_read_as_people_paste_them(area, text):
    before = SiteTuning.tuning()
    import_settings(text)
    assert SiteTuning.tuning() == before.overridden(
        {"keep_after_s": 6.5, "cut_shake": False, "unwanted_sounds": ["dog", "power_tool"]}
    )


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ("person_bufer_s: 9", "Line 2: “person_bufer_s” is not a setting. Did you mean person_buffer_s?"),
        ("person_confidence: 0.99", "Line 2: person_confidence: This must be less than or equal to 0.8"),
        ("Keep after s: 2", "Line 2: “Keep after s” is given twice"),
        ("max_width: 1,280", "Line 2: max_width: “1,280” could be thousands or a decimal"),
        ("Cheers\n\n", "Line 2 is not “name: value”"),
        ("keep_before_s: 2 min", "Line 2: keep_before_s"),
        ("voice_confidence: 10%", "Line 2: voice_confidence"),
        ("min_kept_s = 5", "Line 2 is not “name: value”"),
        ("min_kept_s:5", "Line 2 is not “name: value”"),
        ("> min_kept_s: 5", "Line 2 is not “name: value”"),
        ("```", "Line 2 is not “name: value”"),
        ("areas:\n  Creek:\n    latitude: 51,5° N\n    longitude: 1", "Line 4: latitude: Enter a number"),
        ("cut_shake: maybe", "Line 2: cut_shake: Write yes or no"),
        ("areas:\n  Creek:\n    airs_photos: never", "Line 4: airs_photos: Write yes or no"),
        ("areas:\n  Creek:\n    airs_photos: none", "Line 4: airs_photos: Write yes or no"),
        ("areas:\n  Creek:\n    airs_photos: []", "Line 4: airs_photos: Give one value"),
        ('areas: {"\\ud83e": {}}', "Line 2: type the letter or sign itself"),
        ('highlight_species: "C:\\UFFFFFFFF"', "not a YAML file"),
        ("  min_kept_s: 3", "Line 2 is not “name: value”"),
        ("areas:\n  Creek:\n    never_aired: [Linx]", "Line 4: never_aired"),
        ("areas:\n  Creek:\n    latitude: 50", "Give both latitude and longitude"),
        ("areas: &a\n  x: *a", "is not a setting"),
        ("min_kept_s: " + "[" * 5000, "not a YAML file"),
    ],
)
def test_a_bad_settings_file_names_the_cause_and_changes_nothing(area, rest, words):
    before = everything()
    with pytest.raises(ValidationError) as raised:
        import_settings(f"keep_after_s: 6\n{rest}")
    assert words in " ".join(raised.value.messages)
    assert everything() == before


@pytest.mark.parametrize("line", ["hold_for_approval yes", "Hold for approval = yes"])
def test_a_first_line_that_lacks_its_colon_is_not_taken_for_a_title(area, line):
    with pytest.raises(ValidationError, match="Line 1: write a colon"):
        import_settings(f"{line}\nkeep_after_s: 6")


def test_coordinates_may_have_decimal_commas(area):
    import_settings("areas:\n creek:\n  latitude: 51,507\n  longitude: -1,25")
    assert Area.objects.get().place == (51.507, -1.25)


@pytest.mark.parametrize(
    ("word", "meaning"),
    [(word, False) for word in ("no", "No", "OFF", "false", "“no”", "n", "0")]
    + [(word, True) for word in ("yes", "On", "TRUE", "y", "1")],
)
def test_yes_and_no_are_read_alike_in_every_field(area, word, meaning):
    Area.objects.update(airs_photos=not meaning)
    import_settings(f"cut_shake: {word}\nareas:\n Creek:\n  airs_photos: {word}\n  hold_apes: {word}")
    area.refresh_from_db()
    assert (SiteTuning.tuning().cut_shake, area.airs_photos, area.overrides["hold_apes"]) == (meaning,) * 3


def test_default_clears_every_field(area):
    Area.objects.update(airs_photos=False, latitude=1, longitude=2, language="de", more_languages=["fr"])
    Area.objects.update(species_list="Coyote", never_aired="Owl", overrides={"cut_shake": False})
    site = "".join(f"{name}: default\n" for name in settings_reading.SETTINGS)
    import_settings(
        f"{site}areas:\n Creek:\n" + "".join(f"  {name}: Default\n" for name in settings_reading.READERS)
    )
    Area.objects.create(name="New")
    creek, new = Area.objects.values("overrides", *settings_reading.AREA_FIELDS)
    assert (creek, SiteTuning.tuning()) == (new, Tuning())


OVERSIZED = {
    "Line 1: a line may have at most 20,000 characters": "highlight_species: " + "x" * 200_000,
    "Line 2: a line may have at most 20,000": "\nhighlight_species: " + ("x" * 999 + "\n ") * 200,
    "at most 1,000,000 characters": "unwanted_sounds: [" + "dog," * 500_000 + "]",
    "at most 40,000 names and values": "unwanted_sounds: [" + ("a," * 1000 + "\n ") * 41 + "]",
    "at most 20,000 lines": "\n" * 20_000 + "keep_after_s: 6",
    "at most 500 areas": "areas:\n" + "".join(f" Wood {number}:\n" for number in range(501)),
    "a name may have at most 100 characters": "highlight_species: " + "x" * 5000,
}


@pytest.mark.parametrize("words", OVERSIZED)
def test_an_oversized_file_is_refused_with_its_limit(operator, words):
    file = SimpleUploadedFile("settings.yaml", OVERSIZED[words].encode())
    (problem,) = operator.post(reverse("import_settings"), {"file": file}).context["problems"]
    assert words in problem


@pytest.mark.parametrize(("encoding", "line"), [("cp1250", 2), ("utf-16", 1)])
def test_a_file_that_is_not_utf_8_is_refused_and_not_guessed_at(area, operator, encoding, line):
    file = SimpleUploadedFile("settings.yaml", "areas:\n  Łąka: {}".encode(encoding))
    assert f"Line {line} is not UTF-8" in operator.post(reverse("import_settings"), {"file": file}).text
    assert Area.objects.get() == area


def test_a_preview_of_an_import_writes_nothing_and_says_how_a_list_changes(
    area, django_assert_max_num_queries
):
    Area.objects.update(species_list="Europe\nCoyote")
    with django_assert_max_num_queries(100) as queries:
        (change,) = settings_file.load("areas:\n  Creek:\n    species_list: |\n      Europe\n      Bobcat\n")
    assert (change.before, change.after) == ("Removes: Coyote", "Adds: Bobcat")
    assert not [query for query in queries if query["sql"].startswith(("UPDATE", "INSERT", "DELETE"))]


def test_an_import_is_checked_outside_its_transaction_and_undoes_no_other_save(area, monkeypatch):
    text, check = "areas: {Creek: {latitude: 50, longitude: 1}}", settings_file._check
    agreed = settings_file.digest(settings_file.load(text))

    def while_someone_saves(*arguments):
        check(*arguments)
        Area.objects.update(inbox_paused=True)

    monkeypatch.setattr(settings_file, "_check", while_someone_saves)
    with pytest.raises(ValidationError, match="just saved"):
        settings_file.load(text, agreed=agreed)
    assert Area.objects.values_list("inbox_paused", "latitude").get() == (True, area.latitude)
