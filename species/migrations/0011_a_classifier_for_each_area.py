import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('clips', '0024_one_kind_of_deferred_work'),
        ('species', '0010_a_person_replaces_a_name'),
    ]

    operations = [
        migrations.CreateModel(
            name='DoubtEmbedding',
            fields=[
                ('model_name', models.CharField(db_index=True, max_length=255, verbose_name='model')),
                ('vector', models.BinaryField(help_text='Float16, of length 1.')),
                ('scores', models.JSONField(help_text='By name. An earlier release stored none.', null=True)),
                ('failed_with', models.CharField(blank=True, help_text='A model that had no picture.', max_length=255)),
                ('clip', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='doubt_embedding', serialize=False, to='clips.clip')),
                ('run', models.PositiveIntegerField(help_text='Of the clip, as each run may ask about another box.')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Learned',
            fields=[
                ('area', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='clips.area')),
                ('model_name', models.CharField(max_length=255, verbose_name='model')),
                ('made_from', models.CharField(help_text='A hash of the lessons.', max_length=64)),
                ('is_applied', models.BooleanField(default=False, help_text='To the names that are not yet confirmed.')),
                ('taught_json', models.JSONField(default=list)),
                ('arrays', models.BinaryField()),
            ],
            options={
                'verbose_name_plural': 'learned',
            },
        ),
        migrations.AddField(
            model_name='embedding',
            name='failed_with',
            field=models.CharField(blank=True, help_text='A model that had no picture.', max_length=255),
        ),
        migrations.AddField(
            model_name='embedding',
            name='scores',
            field=models.JSONField(help_text='By name. An earlier release stored none.', null=True),
        ),
        migrations.AlterField(
            model_name='embedding',
            name='crops',
            field=models.JSONField(help_text="The names of the gate's crops. A box that was drawn has none."),
        ),
        migrations.AddIndex(
            model_name='embedding',
            index=models.Index(condition=models.Q(('scores__isnull', True)), fields=['sighting'], name='unscored'),
        ),
    ]
