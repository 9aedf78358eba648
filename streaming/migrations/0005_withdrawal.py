from django.db import migrations, models


def note_that_files_are_public(apps, editor):
    rows = apps.get_model("streaming", "Compilation").objects.using(editor.connection.alias)
    rows.update(place="public")


class Migration(migrations.Migration):

    dependencies = [
        ('streaming', '0004_machines'),
    ]

    operations = [
        migrations.AddField(
            model_name='compilation',
            name='has_captions',
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name='compilation',
            name='is_remade',
            field=models.BooleanField(default=False, help_text='It was withheld, and another has taken its place.'),
        ),
        migrations.AddField(
            model_name='compilation',
            name='place',
            field=models.CharField(choices=[('private', 'Private'), ('moving', 'Moving'), ('public', 'Public')], default='private', editable=False, max_length=7),
        ),
        migrations.RunPython(note_that_files_are_public, migrations.RunPython.noop),
    ]
