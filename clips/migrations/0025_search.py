from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('clips', '0024_one_kind_of_deferred_work'),
    ]

    operations = [
        migrations.AlterField(
            model_name='job',
            name='kind',
            field=models.CharField(choices=[('compilation', 'Making the video'), ('fresh_start', 'The fresh start'), ('motion_frames', "Checking the live cameras' motion"), ('viewing_copy', 'Preparing the original'), ('info_cards', "Making the channel's cards"), ('lessons', 'Teaching a new model the names that operators gave'), ('expected_birds', 'Listing the birds of an area'), ('published_videos', 'Searching old published videos for people'), ('better_models', 'Fetching better models'), ('better_listener', 'Fetching a better model for voices'), ('search_vectors', 'Preparing pictures for the search'), ('gpu_check', 'Trying the GPU')], max_length=20),
        ),
    ]
