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
        migrations.AddField(
            model_name='youtubelive',
            name='made_for_kids',
            field=models.BooleanField(default=False, help_text='YouTube asks this of every video. Tick it only if yours are meant for children. It applies from the next broadcast, and to the videos that you post from now on.'),
        ),
        migrations.AlterField(
            model_name='youtubelive',
            name='records',
            field=models.BooleanField(default=False, help_text='Most channels cannot go live without this. A clip that you pull stays in that recording, until you delete it in YouTube Studio.', verbose_name='let YouTube keep a recording'),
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
