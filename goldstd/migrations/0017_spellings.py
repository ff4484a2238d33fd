"""A keyword can be given a spelling. Items had one index twice."""

from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('goldstd', '0016_languages'),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name='goldedit',
            name='one_edit_in_force',
        ),
        migrations.RemoveConstraint(
            model_name='goldedit',
            name='merged_into_another',
        ),
        migrations.RemoveIndex(
            model_name='item',
            name='held_back',
        ),
        migrations.AddField(
            model_name='goldedit',
            name='spelling',
            field=models.CharField(blank=True, default='', max_length=200),
        ),
        migrations.AddConstraint(
            model_name='goldedit',
            constraint=models.UniqueConstraint(condition=models.Q(('spelling', ''), ('undone', None)), fields=('study', 'word'), name='one_edit_in_force'),
        ),
        migrations.AddConstraint(
            model_name='goldedit',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('word', models.F('into')), _negated=True), models.Q(('spelling', ''), _negated=True), _connector='OR'), name='merged_into_another'),
        ),
    ]
