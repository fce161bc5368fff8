from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models.functions import Lower


def fill(apps: Apps, _editor: BaseDatabaseSchemaEditor) -> None:
    apps.get_model("clinic", "Patient").objects.update(sort_name=Lower("name"))


class Migration(migrations.Migration):
    dependencies = [("clinic", "0001_initial")]
    operations = [
        migrations.RenameModel("Client", "Patient"),
        migrations.RenameField("Patient", "mail", "email"),
        migrations.AlterField("Patient", "email", models.EmailField(unique=True)),
        migrations.AlterField("Patient", "name", models.CharField(max_length=120, db_index=True)),
        migrations.AlterField("Patient", "balance", models.DecimalField(max_digits=12, decimal_places=2, default=0)),
        migrations.AlterField("Visit", "notes", models.TextField(blank=True, default=""), preserve_default=False),
        migrations.AddField("Patient", "sort_name", models.CharField(max_length=120, default="", blank=True)),
        migrations.AddConstraint("Patient", models.UniqueConstraint(Lower("email"), name="patient_email_lower")),
        migrations.AddConstraint(
            "Patient", models.CheckConstraint(condition=models.Q(balance__gte=-500), name="patient_credit")
        ),
        migrations.RunPython(fill, migrations.RunPython.noop),
    ]
