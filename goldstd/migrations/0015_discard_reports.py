"""Stored reports called a word wrong that nobody had been shown. They are built again."""

from django.db import migrations


def discard(apps, schema_editor):
    builds = apps.get_model("goldstd", "Derived").objects
    builds.filter(key__startswith="results.evaluate ").delete()


class Migration(migrations.Migration):
    dependencies = [("goldstd", "0014_endpoints")]
    operations = [migrations.RunPython(discard, migrations.RunPython.noop)]
