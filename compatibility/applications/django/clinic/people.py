"""Invented people. Every secret text has the word Hush."""

from datetime import date
from decimal import Decimal

from django.contrib.auth.models import User

from clinic.models import Patient, Visit

NAMES = ["Ada", "Björn", "Chidi", "Dana", "Émile", "Farah"]
PASSWORD = "a password"


def create() -> None:
    User.objects.create_superuser("hush.admin", "Hush.Admin@example.test", PASSWORD, last_name="Hushby")
    patients = Patient.objects.bulk_create(
        Patient(
            name=f"{name} Hush",
            sort_name=f"hush, {name}",
            email=f"hush{number}@example.test",
            born=date(1970 + 5 * number, 1 + number, 9),
            balance=Decimal(number) * Decimal("10.25"),
            address=f"192.0.2.{number}",
            details={"allergy": f"Hush {number % 2}", "height": 160 + number},
            ward="east" if number % 2 else "west",
        )
        for number, name in enumerate(NAMES)
    )
    Visit.objects.bulk_create(
        Visit(patient=patient, notes=f"Hush cough {visit}", fee=10 * visit)
        for number, patient in enumerate(patients)
        for visit in range(1, number + 1)
    )
