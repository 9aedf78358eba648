import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('clips', '0015_youtube'),
        ('highlights', '0004_edits'),
        ('streaming', '0008_youtube'),
    ]

    operations = [
        migrations.CreateModel(
            name='Post',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('tried_at', models.DateTimeField(editable=False, null=True)),
                ('wait_s', models.FloatField(default=0, editable=False)),
                ('attempts', models.PositiveIntegerField(default=0, editable=False, help_text='Since it last moved on.')),
                ('failures', models.PositiveIntegerField(default=0, editable=False, help_text='In a row, of one kind.')),
                ('error', models.TextField(blank=True, editable=False, help_text='Why the last attempt failed.')),
                ('kind', models.CharField(choices=[('short', 'Short'), ('wide', 'Wide video'), ('film', 'Film')], max_length=5)),
                ('title', models.CharField(max_length=255)),
                ('privacy', models.CharField(choices=[('private', 'Private: only you'), ('unlisted', 'Unlisted: anyone with the link'), ('public', 'Public: everyone')], help_text='As it was asked for.', max_length=10)),
                ('by_rule', models.BooleanField(default=False)),
                ('made_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('state', models.CharField(choices=[('proposed', 'Waiting for your approval'), ('sending', 'Being sent'), ('uploaded', 'YouTube is processing it'), ('posted', 'Posted'), ('hiding', 'Being made private'), ('hidden', 'Made private'), ('failed', 'Not posted'), ('cancelled', 'Cancelled')], db_index=True, max_length=10)),
                ('detail', models.TextField(blank=True, help_text='Why it is in that state, or what fell short.')),
                ('is_news', models.BooleanField(db_index=True, default=False, help_text='No operator has seen its state yet.')),
                ('session_address', models.TextField(blank=True)),
                ('sha256', models.CharField(blank=True, help_text='Of the file that it is for.', max_length=64, verbose_name='SHA-256')),
                ('size', models.PositiveBigIntegerField(default=0)),
                ('sent_bytes', models.PositiveBigIntegerField(default=0)),
                ('thumbnail', models.BinaryField(blank=True, help_text='Until it has been sent.')),
                ('channel_id', models.CharField(blank=True, max_length=100)),
                ('video_id', models.CharField(blank=True, max_length=50)),
                ('actual_privacy', models.CharField(blank=True, choices=[('private', 'Private: only you'), ('unlisted', 'Unlisted: anyone with the link'), ('public', 'Public: everyone')], help_text='As read back.', max_length=10)),
                ('standing_reasons', models.JSONField(default=list, help_text='To hide it, which have been acted on.')),
                ('compilation', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='posts', to='streaming.compilation')),
                ('highlight', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='posts', to='highlights.highlight')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.CreateModel(
            name='PostedClip',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('source_start_s', models.FloatField()),
                ('source_end_s', models.FloatField()),
                ('edit_list_json', models.JSONField()),
                ('checked_revision', models.PositiveIntegerField()),
                ('checked_decision_id', models.BigIntegerField()),
                ('clip', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='posted_parts', to='clips.clip')),
                ('post', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='parts', to='highlights.post')),
            ],
        ),
        migrations.CreateModel(
            name='PostingRules',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('privacy', models.CharField(choices=[('private', 'Private: only you'), ('unlisted', 'Unlisted: anyone with the link'), ('public', 'Public: everyone')], default='private', help_text='This is also what is first offered when you post by hand.', max_length=10, verbose_name='who can watch')),
                ('highlights_as', models.CharField(blank=True, choices=[('', 'No'), ('short', 'As Shorts'), ('wide', 'As wide videos')], max_length=5, verbose_name='post new highlights')),
                ('only_new_species', models.BooleanField(default=False, verbose_name='only those of a species that is new to its area')),
                ('weekly_film', models.BooleanField(default=False, help_text='It is made only if “Make a film every week” is ticked on the Channel page.', verbose_name="post the week's film")),
                ('daily_cap', models.PositiveSmallIntegerField(default=2, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(5)], verbose_name='at most this many a day')),
                ('needs_approval', models.BooleanField(default=True, verbose_name='wait for my approval of each')),
                ('after_clip_id', models.BigIntegerField(default=0, editable=False)),
                ('after_film_id', models.BigIntegerField(default=0, editable=False)),
            ],
            options={
                'verbose_name': 'posting rules',
                'verbose_name_plural': 'posting rules',
                'constraints': [models.CheckConstraint(condition=models.Q(('pk', 1)), name='one_set_of_posting_rules')],
            },
        ),
    ]
