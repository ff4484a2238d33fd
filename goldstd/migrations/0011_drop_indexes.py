from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("goldstd", "0010_discard_indexes")]

    operations = [
        migrations.DeleteModel(name)
        for name in ("ImageGold", "ImageScore", "KeywordCount", "Posting", "ReportList")
    ]
