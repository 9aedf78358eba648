from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('clips', '0016_cameras_and_reports'),
    ]

    operations = [
        migrations.AlterField(
            model_name='pause',
            name='stage',
            field=models.CharField(choices=[('intake', 'Reading the file'), ('gate', 'Looking for animals'), ('sight', 'Naming by sight'), ('birdsong', 'Naming by sound'), ('sound', 'Listening for voices'), ('plan', 'Choosing the cuts'), ('captions', 'Captions'), ('render', 'Making the clip'), ('events', 'Pictures and news'), ('broadcast', 'Preparing for the channel'), ('highlights', 'Highlights'), ('everything', 'Everything')], max_length=10, unique=True),
        ),
        migrations.AlterField(
            model_name='rerun',
            name='stage',
            field=models.CharField(choices=[('intake', 'Reading the file'), ('gate', 'Looking for animals'), ('sight', 'Naming by sight'), ('birdsong', 'Naming by sound'), ('sound', 'Listening for voices'), ('plan', 'Choosing the cuts'), ('captions', 'Captions'), ('render', 'Making the clip'), ('events', 'Pictures and news'), ('broadcast', 'Preparing for the channel'), ('highlights', 'Highlights')], max_length=10),
        ),
        migrations.AlterField(
            model_name='stagerun',
            name='stage',
            field=models.CharField(choices=[('intake', 'Reading the file'), ('gate', 'Looking for animals'), ('sight', 'Naming by sight'), ('birdsong', 'Naming by sound'), ('sound', 'Listening for voices'), ('plan', 'Choosing the cuts'), ('captions', 'Captions'), ('render', 'Making the clip'), ('events', 'Pictures and news'), ('broadcast', 'Preparing for the channel'), ('highlights', 'Highlights')], max_length=10),
        ),
        migrations.AlterField(
            model_name='stagetotal',
            name='stage',
            field=models.CharField(choices=[('intake', 'Reading the file'), ('gate', 'Looking for animals'), ('sight', 'Naming by sight'), ('birdsong', 'Naming by sound'), ('sound', 'Listening for voices'), ('plan', 'Choosing the cuts'), ('captions', 'Captions'), ('render', 'Making the clip'), ('events', 'Pictures and news'), ('broadcast', 'Preparing for the channel'), ('highlights', 'Highlights')], max_length=10, unique=True),
        ),
    ]
