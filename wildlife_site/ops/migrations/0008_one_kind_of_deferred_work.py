from django.db import migrations


def fresh_start_becomes_a_job(apps, editor):
    alias = editor.connection.alias
    jobs = apps.get_model("clips", "Job").objects.using(alias)
    for asked in apps.get_model("ops", "FreshStart").objects.using(alias):
        jobs.create(kind="fresh_start", arguments={"erases_footage": asked.erases_footage}, priority=0)


class Migration(migrations.Migration):

    dependencies = [
        ('ops', '0007_restores'),
        ('streaming', '0011_one_kind_of_deferred_work'),
    ]

    operations = [
        migrations.RunPython(fresh_start_becomes_a_job),
        migrations.DeleteModel(
            name='FreshStart',
        ),
    ]
