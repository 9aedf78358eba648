import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('clips', '0025_search'),
        ('species', '0011_a_classifier_for_each_area'),
    ]

    operations = [
        migrations.CreateModel(
            name='SearchVectors',
            fields=[
                ('clip', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='search_vectors', serialize=False, to='clips.clip')),
                ('revision', models.PositiveIntegerField(help_text='Of the edit list that the pictures were made from.')),
                ('model_name', models.CharField(max_length=255, verbose_name='model')),
                ('vectors', models.BinaryField(help_text='Int8, one after another. Empty if no picture could be read.')),
            ],
            options={
                'verbose_name_plural': 'search vectors',
            },
        ),
    ]
