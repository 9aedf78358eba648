from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('streaming', '0009_plainer_records'),
    ]

    operations = [
        migrations.AddField(
            model_name='destination',
            name='needs_no_key',
            field=models.BooleanField(default=False, help_text='YouTube and Twitch both need one.', verbose_name='this server needs no stream key'),
        ),
    ]
