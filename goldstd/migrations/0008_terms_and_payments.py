import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("goldstd", "0007_removed_items"),
    ]

    operations = [
        migrations.AddField(
            model_name="enrolment",
            name="attention_checks",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="browsers",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="excluded_before_return",
            field=models.BooleanField(null=True),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="failures_to_stop",
            field=models.PositiveSmallIntegerField(default=2),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="images_per_person",
            field=models.PositiveSmallIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="payments_unknown",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="submission",
            name="bonus_paid",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="submission",
            name="has_timed_out",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="submission",
            name="return_requested",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="enrolment",
            name="outcome",
            field=models.CharField(
                blank=True,
                choices=[
                    ("completed", "completed"),
                    ("ran_out", "ran out of images"),
                    ("stopped", "chose to finish"),
                    ("failed_attention", "failed the attention checks"),
                    ("failed_comprehension", "failed the comprehension check"),
                    ("mostly_reported", "reported most images"),
                    ("took_part", "had done the task by another link"),
                    ("returned", "returned their submission"),
                    ("timed_out", "ran out of time on Prolific"),
                ],
                max_length=20,
            ),
        ),
        migrations.CreateModel(
            name="PaymentList",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("approval", "Approval"),
                            ("partial", "Partial pay"),
                            ("bonus", "Bonus"),
                        ],
                        max_length=10,
                    ),
                ),
                ("paid_up_to", models.JSONField()),
                ("total", models.DecimalField(decimal_places=2, max_digits=14)),
                ("downloaded", models.DateTimeField(default=django.utils.timezone.now)),
                ("paid", models.BooleanField(default=False)),
                (
                    "link",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="payment_lists",
                        to="goldstd.link",
                    ),
                ),
            ],
        ),
    ]
