from typing import Any

from django.db import migrations, models


def hold_back_copies(apps: Any, schema_editor: Any) -> None:
    """A copy that was imported after its picture was held back did not get the mark."""
    items = apps.get_model("goldstd", "Item").objects
    items.filter(duplicate_of__held_back=True).update(held_back=True)


class Migration(migrations.Migration):
    dependencies = [("goldstd", "0006_reply_refused")]

    operations = [
        migrations.AddField(
            model_name="importnote",
            name="removed",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.RunPython(hold_back_copies, migrations.RunPython.noop),
    ]
