from django.db import migrations
from django.db.models import F


def keep_terms(apps, schema_editor):
    """The link's terms are the best record that there is of theirs."""
    people = apps.get_model("goldstd", "Enrolment").objects
    for link in apps.get_model("goldstd", "Link").objects.all():
        people.filter(link=link).update(
            images_per_person=link.images_per_person,
            attention_checks=link.attention_checks,
            failures_to_stop=link.failures_to_stop,
            payments_unknown=True,
            browsers="-",  # Their addresses have no mark, and still show their codes.
        )
    people.filter(outcome="completed").update(images_per_person=F("answered"))
    submissions = apps.get_model("goldstd", "Submission").objects
    submissions.filter(status="TIMED-OUT").update(has_timed_out=True)


class Migration(migrations.Migration):
    dependencies = [("goldstd", "0008_terms_and_payments")]
    operations = [migrations.RunPython(keep_terms, migrations.RunPython.noop)]
