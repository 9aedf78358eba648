from django.db import migrations


def check_standby_again(apps, schema_editor):
    """The earlier check could miss a person, and may not have finished."""
    channels = apps.get_model('streaming', 'Channel').objects.using(schema_editor.connection.alias)
    channels.update(standby_offered='', standby_key='')


class Migration(migrations.Migration):

    dependencies = [
        ('streaming', '0005_withdrawal'),
    ]

    operations = [
        migrations.RemoveField('channel', 'standby_checked'),
        migrations.RemoveField('channel', 'standby_tries_left'),
        migrations.RunPython(check_standby_again, migrations.RunPython.noop),
    ]
