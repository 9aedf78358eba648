from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("ops", "0003_shared_storage")]

    operations = [
        migrations.RenameModel("SharedStorage", "MediaStorage"),
        migrations.AddField("mediastorage", "is_bucket", models.BooleanField(default=True)),
    ]
