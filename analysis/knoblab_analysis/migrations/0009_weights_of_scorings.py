from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("analysis", "0008_former_names_of_judges")]

    operations = [migrations.AddField("scoring", "weights", models.TextField(default="", db_default=""))]
