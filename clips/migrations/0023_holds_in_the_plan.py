from django.db import migrations, models
from django.db.models import Max


def give_the_apes_to_the_plan(apps, editor):
    rows = apps.get_model("clips", "Evidence").objects.using(editor.connection.alias)
    seen = rows.filter(kind="Seen").values_list("stage_run", "data__unexpected_apes").iterator()
    for stage_run_id, apes in [pair for pair in seen if pair[1]]:
        for opinion in rows.filter(kind="SecondOpinion", stage_run=stage_run_id):
            opinion.data["unexpected_apes"] = apes
            opinion.save(update_fields=["data"])


def plan_again_where_a_hold_is_undecided(apps, editor):
    """The captions stage decided holds, so a clip that has got past its plan would now skip that."""
    stage_runs, reruns, outputs = (
        apps.get_model("clips", name).objects.using(editor.connection.alias)
        for name in ("StageRun", "Rerun", "Output")
    )
    published = outputs.filter(kind="clip.mp4", withdrawn=False).values("clip")
    waiting = stage_runs.filter(stage="captions", state__in=["pending", "running"]).exclude(clip__in=published)
    plans = stage_runs.filter(stage="plan", clip__in=waiting.values("clip"))
    latest = list(plans.order_by().values("clip").annotate(last=Max("pk")).values_list("last", flat=True))
    for pk in latest:
        stage_runs.filter(pk=pk, state="done").update(state="pending", sent_at=None, attempts=0)

    for clip_id in set(reruns.filter(stage="captions").exclude(clip__held_reason="").values_list("clip", flat=True)):
        reruns.get_or_create(clip_id=clip_id, stage="plan", recut=False, withholds=False)


def drop_the_looks(apps, editor):
    """They were kept only in case a plan wanted a further search, and now have another name."""
    apps.get_model("clips", "Evidence").objects.using(editor.connection.alias).filter(kind="Looks").delete()


class Migration(migrations.Migration):
    dependencies = [("clips", "0022_earlier_findings")]

    operations = [
        migrations.AddIndex("stagerun", models.Index(fields=["stage", "state", "sent_at"], name="stages_in_line")),
        migrations.RunPython(give_the_apes_to_the_plan),
        migrations.RunPython(plan_again_where_a_hold_is_undecided),
        migrations.RunPython(drop_the_looks),
    ]
