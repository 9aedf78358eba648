import clips.models.jobs
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('clips', '0024_one_kind_of_deferred_work'),
    ]

    operations = [
        migrations.AlterField(
            model_name='job',
            name='kind',
            field=models.CharField(choices=clips.models.jobs._kinds, max_length=20),
        ),
    ]
