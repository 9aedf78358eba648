import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('clips', '0014_stars_and_notes'),
        ('species', '0008_scored_moments'),
        ('streaming', '0006_standby_as_clip'),
    ]

    operations = [
        migrations.CreateModel(
            name='InfoCard',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('week', 'Week'), ('species', 'Species'), ('coming_up', 'Coming Up')], max_length=10)),
                ('subject', models.CharField(help_text='Its kind, and its species if it has one.', max_length=40, unique=True)),
                ('title', models.CharField(max_length=150)),
                ('source', models.CharField(help_text='A hash of all that it shows.', max_length=64)),
                ('recipe', models.CharField(max_length=50)),
                ('headers', models.TextField()),
                ('frames', models.PositiveIntegerField()),
                ('picture_key', models.CharField(max_length=255)),
                ('sound_key', models.CharField(max_length=255)),
                ('made_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('shown_at', models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name='broadcastcopy',
            name='ambience',
            field=models.CharField(blank=True, help_text="The channel's, when its bed was chosen.", max_length=16),
        ),
        migrations.AddField(
            model_name='broadcastcopy',
            name='bed_clip_id',
            field=models.BigIntegerField(help_text='The clip whose birdsong that is, if any.', null=True),
        ),
        migrations.AddField(
            model_name='broadcastcopy',
            name='bed_revision',
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name='broadcastcopy',
            name='bed_sound_key',
            field=models.CharField(blank=True, max_length=255),
        ),
        migrations.AddField(
            model_name='broadcastcopy',
            name='look',
            field=models.CharField(blank=True, max_length=16),
        ),
        migrations.AddField(
            model_name='channel',
            name='ambience',
            field=models.CharField(blank=True, editable=False, help_text="A hash of the user's own recordings.", max_length=16),
        ),
        migrations.AddField(
            model_name='channel',
            name='card_showing',
            field=models.CharField(blank=True, editable=False, max_length=150),
        ),
        migrations.AddField(
            model_name='channel',
            name='colour',
            field=models.CharField(default='#e9b44c', max_length=7, validators=[django.core.validators.RegexValidator('^#[0-9a-fA-F]{6}\\Z', 'Give one like #e9b44c.')]),
        ),
        migrations.AddField(
            model_name='channel',
            name='last_played_id',
            field=models.BigIntegerField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name='channel',
            name='line',
            field=models.CharField(blank=True, help_text='Such as a web address.', max_length=80, verbose_name='line below the name'),
        ),
        migrations.AddField(
            model_name='channel',
            name='logo',
            field=models.BinaryField(blank=True, help_text='As a PNG.'),
        ),
        migrations.AddField(
            model_name='channel',
            name='name',
            field=models.CharField(default='Wildlife Camera', max_length=60),
        ),
        migrations.AddField(
            model_name='channel',
            name='rerun_gap_min',
            field=models.PositiveSmallIntegerField(default=10, help_text='With a large archive it is longer by itself.', validators=[django.core.validators.MaxValueValidator(1440)], verbose_name='least time between two showings of a clip (minutes)'),
        ),
        migrations.AddField(
            model_name='channel',
            name='shows_area',
            field=models.BooleanField(default=False, help_text='So can this.', verbose_name='name the area'),
        ),
        migrations.AddField(
            model_name='channel',
            name='shows_camera',
            field=models.BooleanField(default=False, help_text='Its name can give away a den.', verbose_name='name the camera'),
        ),
        migrations.AddField(
            model_name='channel',
            name='shows_cards',
            field=models.BooleanField(default=True, help_text="Such as this week's visitors, or what is coming up.", verbose_name='show cards between clips'),
        ),
        migrations.AddField(
            model_name='channel',
            name='skip_clip_id',
            field=models.BigIntegerField(editable=False, help_text='The one that the Skip is for.', null=True),
        ),
        migrations.AddField(
            model_name='channel',
            name='weekly_film',
            field=models.BooleanField(default=False, help_text='On Monday morning, of the week that has ended.', verbose_name='make a film every week'),
        ),
        migrations.AddField(
            model_name='channel',
            name='weekly_film_of',
            field=models.DateField(editable=False, help_text='The last week that was seen to.', null=True),
        ),
        migrations.AddField(
            model_name='compilation',
            name='order_json',
            field=models.JSONField(help_text='What was asked for.', null=True),
        ),
        migrations.AddField(
            model_name='compiledclip',
            name='is_bed',
            field=models.BooleanField(default=False, help_text='It is not seen, but its birdsong is heard.'),
        ),
        migrations.AlterField(
            model_name='channel',
            name='burn_captions',
            field=models.BooleanField(default=True, verbose_name='show names and the logo'),
        ),
        migrations.AlterField(
            model_name='channel',
            name='reruns',
            field=models.BooleanField(default=True, help_text='With nothing new, play the archive, not the standby loop.'),
        ),
        migrations.CreateModel(
            name='CardPicture',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('revision', models.PositiveIntegerField()),
                ('species_id', models.BigIntegerField()),
                ('clip', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='clips.clip')),
                ('sighting', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='species.sighting')),
                ('card', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='pictures', to='streaming.infocard')),
            ],
        ),
        migrations.CreateModel(
            name='PlannedRerun',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('revision', models.PositiveIntegerField()),
                ('not_before', models.DateTimeField()),
                ('start_s', models.FloatField()),
                ('end_s', models.FloatField()),
                ('clip', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='planned_rerun', to='clips.clip')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='SideFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('suffix', models.CharField(choices=[('.thumb.jpg', 'Thumbnail'), ('.html', 'Page')], max_length=10)),
                ('content', models.BinaryField()),
                ('compilation', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='side_files', to='streaming.compilation')),
            ],
        ),
    ]
