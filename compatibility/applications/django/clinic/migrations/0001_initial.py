from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def seed(apps: Apps, _editor: BaseDatabaseSchemaEditor) -> None:
    apps.get_model("clinic", "Client").objects.create(name="Hush Founder", mail="hush.founder@example.test")


def identifier() -> tuple[str, "models.Field[int, int]"]:
    return "id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


class Migration(migrations.Migration):
    initial = True
    operations = [
        migrations.CreateModel(
            "Client",
            [
                identifier(),
                ("name", models.CharField(max_length=40)),
                ("mail", models.CharField(max_length=60)),
                ("born", models.DateField(null=True, blank=True)),
                ("balance", models.IntegerField(default=0)),
                ("address", models.GenericIPAddressField(null=True, blank=True)),
                ("details", models.JSONField(default=dict, blank=True)),
                ("ward", models.CharField(max_length=10, default="east")),
            ],
        ),
        migrations.CreateModel(
            "Visit",
            [
                identifier(),
                ("patient", models.ForeignKey("Client", models.CASCADE, related_name="visits")),
                ("notes", models.CharField(max_length=200, null=True)),
                ("fee", models.PositiveIntegerField()),
            ],
        ),
        migrations.RunPython(seed, migrations.RunPython.noop),
    ]
