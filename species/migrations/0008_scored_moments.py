from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('species', '0007_photos_and_true_dates'),
    ]

    operations = [
        migrations.AddField(
            model_name='sighting',
            name='best_end_s',
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name='sighting',
            name='best_start_s',
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name='sighting',
            name='movement',
            field=models.FloatField(default=1),
        ),
        migrations.AddField(
            model_name='sighting',
            name='quality',
            field=models.FloatField(null=True),
        ),
    ]
