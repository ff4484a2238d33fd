from django.db import migrations


def discard_reviews(apps, schema_editor):
    """Their figures were in rows. An unfinished build is never read, and soon deleted."""
    builds = apps.get_model("goldstd", "Derived").objects
    builds.filter(key__startswith="recruit.review ").update(built=None)


class Migration(migrations.Migration):
    dependencies = [("goldstd", "0011_drop_indexes")]

    operations = [
        migrations.DeleteModel("Quality"),
        migrations.RunPython(discard_reviews, migrations.RunPython.noop),
    ]
