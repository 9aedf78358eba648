import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('clips', '0008_first_release_clips'),
    ]

    operations = [
        migrations.AlterModelTable('lease', 'clips_lease'),
        migrations.RenameModel('Lease', 'JobLease'),
        migrations.AlterModelTable('glimpse', 'clips_glimpse'),
        migrations.RenameModel('Glimpse', 'MotionFrame'),
        migrations.AlterField(
            'motionframe',
            'feed',
            models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='motion_frames', to='clips.feed'),
        ),
        migrations.RenameField('camera', 'suspect_json', 'false_person_json'),
        migrations.RenameField('feed', 'owner', 'holder'),
        migrations.RenameField('stagerun', 'worker', 'holder'),
        migrations.RenameField('joblease', 'until', 'lease_until'),
        migrations.AddField('feed', 'lease', models.UUIDField(editable=False, null=True)),
        migrations.AddField('joblease', 'lease', models.UUIDField(editable=False, null=True)),
        migrations.AlterField('stagerun', 'lease', models.UUIDField(editable=False, null=True)),
        *(
            migrations.AlterField(model, name, field)
            for model in ('feed', 'joblease', 'stagerun')
            for name, field in [
                ('lease_until', models.DateTimeField(editable=False, null=True)),
                ('holder', models.CharField(blank=True, editable=False, help_text='The latest machine.', max_length=255)),
            ]
        ),
        migrations.AlterField('camera', 'false_person_json', models.JSONField(editable=False, null=True)),
        migrations.AlterField('clip', 'still_animals_json', models.JSONField(default=list, editable=False)),
        migrations.AlterField('clip', 'tidied_run', models.PositiveIntegerField(default=0, editable=False)),
        migrations.AddField('area', 'is_standby', models.BooleanField(default=False, editable=False)),
        migrations.AddField('clip', 'is_standby', models.BooleanField(default=False, editable=False)),
    ]
