import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('clips', '0015_youtube'),
    ]

    operations = [
        migrations.CreateModel(
            name='CameraPeriod',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('out', 'Out and working'), ('not_working', 'Not working'), ('connected', 'Connected')], max_length=12)),
                ('start', models.DateTimeField()),
                ('end', models.DateTimeField(help_text='Empty while it goes on.', null=True)),
            ],
            options={
                'ordering': ['start'],
            },
        ),
        migrations.CreateModel(
            name='FormerName',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.AddField(
            model_name='camera',
            name='latitude',
            field=models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(-90), django.core.validators.MaxValueValidator(90)]),
        ),
        migrations.AddField(
            model_name='camera',
            name='longitude',
            field=models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(-180), django.core.validators.MaxValueValidator(180)]),
        ),
        migrations.AddField(
            model_name='camera',
            name='notes',
            field=models.TextField(blank=True, max_length=5000),
        ),
        migrations.AlterField(
            model_name='area',
            name='species_list',
            field=models.TextField(blank=True, help_text="The species that may be seen here, one a line. A continent's name stands for its whole list. Leave it empty to go by the coordinates."),
        ),
        migrations.AddIndex(
            model_name='clip',
            index=models.Index(condition=models.Q(('time_doubtful', True)), fields=['id'], name='doubtful_clips'),
        ),
        migrations.AddField(
            model_name='cameraperiod',
            name='camera',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='periods', to='clips.camera'),
        ),
        migrations.AddField(
            model_name='formername',
            name='camera',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='former_names', to='clips.camera'),
        ),
    ]
