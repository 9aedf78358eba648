from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [
        ('ops', '0004_media_storage'),
    ]

    operations = [
        migrations.AlterModelTable('tally', 'ops_tally'),
        migrations.RenameModel('Tally', 'CachedTotals'),
    ]
