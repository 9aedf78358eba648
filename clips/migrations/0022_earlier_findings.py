from django.db import migrations

BATCH = 200


def in_batches(rows):
    ids = list(rows.values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH):
        yield list(rows.filter(pk__in=ids[start : start + BATCH]))


def store_the_witness_scores(apps, editor):
    """Two verdicts of the witness were stored. Each becomes scores that give the same verdict."""
    rows = apps.get_model("clips", "Evidence").objects.using(editor.connection.alias)
    for batch in in_batches(rows.filter(kind="Scan")):
        for row in batch:
            for found in (found for check in row.data["checks"] for found in check["detections"]):
                if (animal := found.pop("animal_by_witness", None)) is not None:
                    found["witness"] = [
                        max(0, round(0.97 - animal, 3)) if animal >= 0.5 else 1 - animal,
                        animal,
                        0,
                    ]
                if found.pop("is_confirmed", False):
                    found["witness"] = [0, 0.9, 0]
        rows.bulk_update(batch, ["data"])


def keep_what_was_set_aside_as_it_was(apps, editor):
    rows = apps.get_model("clips", "Evidence").objects.using(editor.connection.alias)
    # What sets aside the detector's "person" would now excuse the species model's in the same box too.
    for batch in in_batches(rows.filter(kind="SecondOpinion")):
        for row in batch:
            times = {source_s for source_s, *_ in row.data.get("people", [])}
            if times and (pairs := row.data.get("false_people")):
                row.data["false_people"] = [pair for pair in pairs if pair[1] not in times]
                row.save(update_fields=["data"])

    # A vehicle in a published photo was found to be parked, by a rule that has since given way to scenery.
    of_photos = rows.filter(
        kind="Scan", stage_run__clip__photos_json__isnull=False, stage_run__clip__kept_s__gt=0
    )
    for batch in in_batches(of_photos.select_related("stage_run__clip")):
        for row in (row for row in batch if (row.stage_run.tuning or {}).get("cut_moving_vehicles", True)):
            kept = row.stage_run.clip.edit_list_json["kept"]
            checks = [
                one
                for one in row.data["checks"]
                if any(start <= one["source_s"] < end for start, end in kept)
            ]
            if vehicles := [
                found for check in checks for found in check["detections"] if found.get("pattern")
            ]:
                for vehicle in vehicles:
                    vehicle.update(is_scenery=True, witness=[0, 0, 1])
                row.save(update_fields=["data"])


def look_again_at_discards(apps, editor):
    clips = apps.get_model("clips", "Clip").objects.using(editor.connection.alias)
    clips.filter(status="discarded", original_deleted_at=None, superseded_by=None).update(second_look="idle")
    for batch in in_batches(clips.exclude(still_json=[]).only("still_json")):
        for clip in batch:
            clip.still_json = [
                {"subject": "animal", "confidence": confidence, "box": box}
                for _, box, confidence in clip.still_json
            ]
        clips.bulk_update(batch, ["still_json"])


class Migration(migrations.Migration):
    dependencies = [("clips", "0021_maybes_and_views")]

    operations = [
        migrations.RunPython(store_the_witness_scores),
        migrations.RunPython(keep_what_was_set_aside_as_it_was),
        migrations.RunPython(look_again_at_discards),
    ]
