from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0006_planned_looks")]

    operations = [
        migrations.AddField("study", "response_words", models.FloatField(null=True)),
        migrations.AddField("claim", "most_texts", models.IntegerField(null=True)),
    ]
