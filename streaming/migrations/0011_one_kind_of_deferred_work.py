from pathlib import Path

import django.utils.timezone
from django.core.management.color import no_style
from django.db import migrations, models


def orders_become_jobs(apps, editor):
    """They keep their numbers, and no later job gets a number that a compilation was ordered under."""
    alias = editor.connection.alias
    jobs = apps.get_model("clips", "Job").objects.using(alias)
    for order in apps.get_model("streaming", "CompilationJob").objects.using(alias):
        jobs.create(
            pk=order.pk,
            kind="compilation",
            name=order.order_json.get("title") or Path(order.order_json.get("output") or "").name,
            arguments=order.order_json,
            state="failed" if order.error else "pending",
            error=order.error,
            priority=0,
            progress=order.progress,
        )
    made = apps.get_model("streaming", "Compilation").objects.using(alias).aggregate(last=models.Max("job_number"))
    placeholder, is_new = jobs.get_or_create(pk=made["last"]) if made["last"] else (None, False)
    for statement in editor.connection.ops.sequence_reset_sql(no_style(), [jobs.model]):
        editor.execute(statement)
    if is_new:
        placeholder.delete()


class Migration(migrations.Migration):

    dependencies = [
        ('clips', '0024_one_kind_of_deferred_work'),
        ('streaming', '0010_keys_audience_and_left_out_clips'),
    ]

    operations = [
        migrations.RunPython(orders_become_jobs),
        migrations.DeleteModel(
            name='CompilationJob',
        ),
        migrations.RemoveField(
            model_name='youtubeaccount',
            name='wait_s',
        ),
        migrations.RemoveField(
            model_name='youtubelive',
            name='wait_s',
        ),
        migrations.RemoveField(
            model_name='youtubesignin',
            name='wait_s',
        ),
        migrations.AddField(
            model_name='youtubeaccount',
            name='not_before',
            field=models.DateTimeField(default=django.utils.timezone.now, editable=False),
        ),
        migrations.AddField(
            model_name='youtubelive',
            name='not_before',
            field=models.DateTimeField(default=django.utils.timezone.now, editable=False),
        ),
        migrations.AddField(
            model_name='youtubesignin',
            name='not_before',
            field=models.DateTimeField(default=django.utils.timezone.now, editable=False),
        ),
    ]
