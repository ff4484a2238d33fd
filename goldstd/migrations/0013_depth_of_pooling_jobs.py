from django.db import migrations


def give_depth(apps, schema_editor):
    for job in apps.get_model("goldstd", "Job").objects.filter(kind="runs.pool"):
        job.arguments.pop("number", None)
        job.arguments.setdefault("depth", job.study.pool_depth)
        job.save(update_fields=["arguments"])


class Migration(migrations.Migration):
    dependencies = [("goldstd", "0012_discard_reviews")]
    operations = [migrations.RunPython(give_depth, migrations.RunPython.noop)]
