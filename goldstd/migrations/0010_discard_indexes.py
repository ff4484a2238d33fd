from django.db import migrations

GONE = ["compare.score", "compare.index_gold", "compare.index_run"]


def discard(apps, schema_editor):
    """Builds whose shape has changed, and jobs of the kinds that made only such rows."""
    for kind in [*GONE, "golds.survey", "results.evaluate", "results.charts"]:
        apps.get_model("goldstd", "Derived").objects.filter(key__startswith=f"{kind} ").delete()
    apps.get_model("goldstd", "Job").objects.filter(kind__in=GONE).delete()


class Migration(migrations.Migration):
    dependencies = [("goldstd", "0009_terms_of_earlier_people")]

    operations = [migrations.RunPython(discard, migrations.RunPython.noop)]
