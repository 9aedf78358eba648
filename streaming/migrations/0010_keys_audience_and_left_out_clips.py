import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('clips', '0018_help_for_coordinates'),
        ('streaming', '0009_plainer_records'),
    ]

    operations = [
        migrations.AddField(
            model_name='destination',
            name='needs_no_key',
            field=models.BooleanField(default=False, help_text='YouTube and Twitch both need one.', verbose_name='this server needs no stream key'),
        ),
        migrations.CreateModel(
            name='LeftOutClip',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('left_out_at', models.DateTimeField()),
                ('clip', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='left_out', to='clips.clip')),
            ],
        ),
    ]
