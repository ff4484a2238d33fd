from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("goldstd", "0013_depth_of_pooling_jobs")]

    operations = [
        migrations.CreateModel(
            name="Endpoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, verbose_name="ID", serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=60, unique=True)),
                ("address", models.CharField(max_length=500, unique=True)),
                ("model", models.CharField(blank=True, max_length=200)),
                ("has_key", models.BooleanField(default=False)),
            ],
        ),
    ]
