from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('clips', '0006_machines'),
    ]

    operations = [
        migrations.AddField(
            model_name='camera',
            name='masks_changed_at',
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name='clip',
            name='file_time',
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name='clip',
            name='is_from_first_release',
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name='clip',
            name='sort_name',
            field=models.CharField(blank=True, editable=False, max_length=500),
        ),
        migrations.AddField(
            model_name='clip',
            name='spared_until',
            field=models.DateTimeField(editable=False, help_text='By every retention rule.', null=True),
        ),
        migrations.AddField(
            model_name='clip',
            name='under_rule_since',
            field=models.DateTimeField(editable=False, help_text='What a retention rule counts its age from, if not its arrival.', null=True),
        ),
        migrations.AddField(
            model_name='output',
            name='place',
            field=models.CharField(choices=[('private', 'Private'), ('moving', 'Moving'), ('public', 'Public')], default='private', editable=False, max_length=7),
        ),
        migrations.AlterField(
            model_name='area',
            name='never_aired',
            field=models.TextField(blank=True, help_text='Clips in which these species or groups are seen or heard stay off the channel, and out of highlights and compilations. So does one with a name such as “Bird” or “Animal”, which could be one of them, until you name its species.'),
        ),
        migrations.AddIndex(
            model_name='clip',
            index=models.Index(fields=['camera', 'file_time'], name='clips_clip_camera__cd8bc6_idx'),
        ),
        migrations.AddIndex(
            model_name='clip',
            index=models.Index(fields=['camera', 'sort_name'], name='clips_clip_camera__c9ac62_idx'),
        ),
        migrations.AddIndex(
            model_name='clip',
            index=models.Index(condition=models.Q(('is_from_first_release', True)), fields=['id'], name='first_release_clips'),
        ),
    ]
