from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('streaming', '0007_look_programme_and_films'),
    ]

    operations = [
        migrations.CreateModel(
            name='YouTubeAccount',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('tried_at', models.DateTimeField(editable=False, null=True)),
                ('wait_s', models.FloatField(default=0, editable=False)),
                ('attempts', models.PositiveIntegerField(default=0, editable=False, help_text='Since it last moved on.')),
                ('failures', models.PositiveIntegerField(default=0, editable=False, help_text='In a row, of one kind.')),
                ('error', models.TextField(blank=True, editable=False, help_text='Why the last attempt failed.')),
                ('client_id', models.CharField(max_length=300)),
                ('client_secret', models.CharField(max_length=300)),
                ('refresh_token', models.TextField()),
                ('token_expires_at', models.DateTimeField(help_text='If Google has said that it will.', null=True)),
                ('channel_id', models.CharField(max_length=100)),
                ('title', models.CharField(max_length=200)),
                ('uploads_playlist_id', models.CharField(max_length=100)),
                ('is_signed_out', models.BooleanField(default=False)),
            ],
            options={
                'verbose_name': 'YouTube channel',
            },
        ),
        migrations.CreateModel(
            name='YouTubeLive',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('tried_at', models.DateTimeField(editable=False, null=True)),
                ('wait_s', models.FloatField(default=0, editable=False)),
                ('attempts', models.PositiveIntegerField(default=0, editable=False, help_text='Since it last moved on.')),
                ('failures', models.PositiveIntegerField(default=0, editable=False, help_text='In a row, of one kind.')),
                ('error', models.TextField(blank=True, editable=False, help_text='Why the last attempt failed.')),
                ('title', models.CharField(blank=True, help_text='Leave it empty to use the name on the Channel page.', max_length=100)),
                ('description', models.TextField(blank=True, max_length=4000)),
                ('privacy', models.CharField(choices=[('private', 'Private: only you'), ('unlisted', 'Unlisted: anyone with the link'), ('public', 'Public: everyone')], default='private', max_length=10, verbose_name='who can watch')),
                ('records', models.BooleanField(default=False, help_text='A clip that you pull stays in that recording, until you delete it in YouTube Studio.', verbose_name='let YouTube keep a recording')),
                ('rewinds', models.BooleanField(default=False, help_text='They could then go back to a clip that you have pulled.', verbose_name='let viewers rewind')),
                ('stream_title', models.CharField(blank=True, editable=False, max_length=50)),
                ('stream_id', models.CharField(blank=True, editable=False, max_length=100)),
                ('broadcast_id', models.CharField(blank=True, editable=False, max_length=100)),
                ('sent_json', models.JSONField(editable=False, help_text='The title, text and privacy that it got.', null=True)),
                ('is_started', models.BooleanField(default=False, editable=False, help_text='We have asked it to go live.')),
                ('lost_times', models.JSONField(default=list, editable=False, help_text='When broadcasts ended unasked.')),
                ('is_live', models.BooleanField(default=False, editable=False)),
                ('checked_at', models.DateTimeField(editable=False, help_text='When YouTube last answered.', null=True)),
                ('seen_live_at', models.DateTimeField(editable=False, null=True)),
                ('actual_privacy', models.CharField(blank=True, choices=[('private', 'Private: only you'), ('unlisted', 'Unlisted: anyone with the link'), ('public', 'Public: everyone')], editable=False, max_length=10)),
                ('viewers', models.PositiveIntegerField(default=0, editable=False)),
                ('detail', models.TextField(blank=True, editable=False, help_text="Why it is not live, or YouTube's warnings.")),
            ],
            options={
                'verbose_name': 'YouTube broadcast',
            },
        ),
        migrations.CreateModel(
            name='YouTubeQuota',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField(unique=True)),
                ('units', models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='YouTubeSignIn',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('tried_at', models.DateTimeField(editable=False, null=True)),
                ('wait_s', models.FloatField(default=0, editable=False)),
                ('attempts', models.PositiveIntegerField(default=0, editable=False, help_text='Since it last moved on.')),
                ('failures', models.PositiveIntegerField(default=0, editable=False, help_text='In a row, of one kind.')),
                ('error', models.TextField(blank=True, editable=False, help_text='Why the last attempt failed.')),
                ('client_id', models.CharField(max_length=300)),
                ('client_secret', models.CharField(max_length=300)),
                ('device_code', models.TextField()),
                ('user_code', models.CharField(max_length=50)),
                ('verification_url', models.URLField()),
                ('interval_s', models.FloatField(help_text='How often Google may be asked whether the code has been typed.')),
                ('expires_at', models.DateTimeField()),
                ('refresh_token', models.TextField(blank=True, help_text='Once it has been, until the channel is known.')),
                ('token_expires_at', models.DateTimeField(null=True)),
                ('has_failed', models.BooleanField(default=False)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.AddField(
            model_name='airing',
            name='earlier_aired_at',
            field=models.DateTimeField(help_text="The clip's, in case this one goes unseen.", null=True),
        ),
        migrations.AddField(
            model_name='airing',
            name='ended_at',
            field=models.DateTimeField(help_text='If it plays to its end.', null=True),
        ),
        migrations.AddField(
            model_name='channel',
            name='knows_birdnet_licence',
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name='channel',
            name='watched_until',
            field=models.DateTimeField(editable=False, help_text='Someone has the preview open.', null=True),
        ),
        migrations.AddField(
            model_name='destination',
            name='dark_since',
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name='destination',
            name='dark_until',
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name='destination',
            name='is_connected_youtube',
            field=models.BooleanField(default=False, editable=False, help_text='Its address and key come from the connected YouTube channel.'),
        ),
        migrations.AlterField(
            model_name='airing',
            name='outcome',
            field=models.CharField(choices=[('playing', 'Playing'), ('aired', 'Aired'), ('cut_off', 'Cut Off'), ('skipped', 'Skipped'), ('pulled', 'Pulled'), ('unseen', 'Sent while YouTube was not live')], default='playing', max_length=10),
        ),
        migrations.AddConstraint(
            model_name='destination',
            constraint=models.UniqueConstraint(condition=models.Q(('is_connected_youtube', True)), fields=('is_connected_youtube',), name='one_youtube_destination'),
        ),
        migrations.AddConstraint(
            model_name='youtubeaccount',
            constraint=models.CheckConstraint(condition=models.Q(('pk', 1)), name='one_youtube_account'),
        ),
        migrations.AddConstraint(
            model_name='youtubelive',
            constraint=models.CheckConstraint(condition=models.Q(('pk', 1)), name='one_youtube_broadcast'),
        ),
    ]
