"""Earlier studies are English, and keep normaliser 1."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("goldstd", "0015_discard_reports")]
    operations = [
        migrations.AddField(
            "study",
            "language_tag",
            models.CharField(default="en", max_length=35, verbose_name="language"),
        ),
        migrations.AddField(
            "study", "normaliser", models.PositiveSmallIntegerField(default=1, editable=False)
        ),
        migrations.AlterField(
            "study", "normaliser", models.PositiveSmallIntegerField(default=2, editable=False)
        ),
    ]
