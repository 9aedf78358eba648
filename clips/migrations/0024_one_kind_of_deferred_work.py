import clips.models.jobs
import clips.models.stages
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('clips', '0023_holds_in_the_plan'),
    ]

    operations = [
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('lease', models.UUIDField(editable=False, null=True)),
                ('lease_until', models.DateTimeField(editable=False, null=True)),
                ('holder', models.CharField(blank=True, editable=False, help_text='The latest machine.', max_length=255)),
                ('attempts', models.PositiveIntegerField(default=0, editable=False, help_text='Since it last moved on.')),
                ('error', models.TextField(blank=True, editable=False, help_text='Why the last attempt failed.')),
                ('tried_at', models.DateTimeField(editable=False, null=True)),
                ('not_before', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('state', models.CharField(choices=[('pending', 'Pending'), ('running', 'Running'), ('done', 'Done'), ('failed', 'Failed'), ('cancelled', 'Cancelled')], db_index=True, default='pending', max_length=10)),
                ('priority', models.PositiveSmallIntegerField(default=clips.models.stages.Priority['STARTED'])),
                ('sent_at', models.DateTimeField(help_text='None when no message can be on its way.', null=True)),
                ('progress', models.FloatField(default=0)),
                ('kind', models.CharField(choices=clips.models.jobs._kinds, max_length=20)),
                ('name', models.CharField(blank=True, help_text='If the user ordered it by one.', max_length=255)),
                ('arguments', models.JSONField(default=dict)),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.RenameModel(old_name='JobLease', new_name='NamedLease'),
        migrations.AddField(
            model_name='stagerun',
            name='tried_at',
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AlterField(
            model_name='stagerun',
            name='attempts',
            field=models.PositiveIntegerField(default=0, editable=False, help_text='Since it last moved on.'),
        ),
        migrations.AlterField(
            model_name='stagerun',
            name='error',
            field=models.TextField(blank=True, editable=False, help_text='Why the last attempt failed.'),
        ),
        migrations.AlterField(
            model_name='stagerun',
            name='not_before',
            field=models.DateTimeField(default=django.utils.timezone.now, editable=False),
        ),
    ]
