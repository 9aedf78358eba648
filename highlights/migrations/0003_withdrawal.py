from django.db import migrations, models


def note_that_files_are_public(apps, editor):
    rows = apps.get_model("highlights", "Highlight").objects.using(editor.connection.alias)
    rows.exclude(revision=None).update(place="public")


class Migration(migrations.Migration):

    dependencies = [
        ('highlights', '0002_console'),
    ]

    operations = [
        migrations.AddField(
            model_name='highlight',
            name='place',
            field=models.CharField(choices=[('private', 'Private'), ('moving', 'Moving'), ('public', 'Public')], default='private', editable=False, max_length=7),
        ),
        migrations.RunPython(note_that_files_are_public, migrations.RunPython.noop),
    ]
