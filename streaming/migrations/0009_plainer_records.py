from django.db import migrations, models


def note_the_names(apps, editor):
    sessions = apps.get_model("streaming", "StreamSession").objects.using(editor.connection.alias)
    for one in apps.get_model("streaming", "Destination").objects.using(editor.connection.alias):
        sessions.filter(destination=one).update(destination_name=one.name)


class Migration(migrations.Migration):
    dependencies = [
        ("streaming", "0008_youtube"),
    ]

    operations = [
        migrations.AddField(
            model_name="streamsession",
            name="destination_name",
            field=models.CharField(blank=True, max_length=255, verbose_name="destination"),
        ),
        migrations.RunPython(note_the_names, migrations.RunPython.noop),
    ]
