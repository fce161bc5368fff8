"""The application's own tests. They know nothing of the proxy, and pass on plain PostgreSQL."""

import re
from datetime import date
from decimal import Decimal

from django.contrib.admin.models import LogEntry
from django.contrib.auth import authenticate
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.core import mail
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Avg, Count, Exists, F, Max, OuterRef, Q, QuerySet, Subquery, Sum, Value, Window
from django.db.models.functions import Concat, ExtractYear, Length, Rank
from django.test import TestCase, TransactionTestCase

from clinic import people
from clinic.models import Patient, Visit


def names(patients: QuerySet[Patient]) -> str:
    return " ".join(patient.name.split()[0] for patient in patients)


def start_afresh() -> None:
    User.objects.all().delete()
    Patient.objects.all().delete()
    people.create()


class Filled(TestCase):
    @classmethod
    def setUpTestData(cls) -> None:
        start_afresh()


class QueryTests(Filled):
    def test_lookups(self) -> None:
        for condition, expected in [
            (Q(email="hush2@example.test"), "Chidi"),
            (Q(email__iexact="HUSH3@example.test"), "Dana"),
            (Q(email__in=["hush0@example.test", "hush9@example.test"]), "Ada"),
            (Q(name__icontains="RN HUSH"), "Björn"),
            (Q(name__startswith="Farah Hush"), "Farah"),
            (Q(name__regex="^[AC].* Hush$"), "Ada Chidi"),
            (Q(born__year__gte=1990), "Émile Farah"),
            (Q(born__month=2) | Q(balance__range=(40, 45)), "Björn Émile"),
            (Q(address="192.0.2.3"), "Dana"),
            (Q(details__allergy="Hush 1", details__height__gt=161), "Dana Farah"),
            (Q(details__contains={"allergy": "Hush 0"}) & ~Q(name="Ada Hush"), "Chidi Émile"),
            (Q(visits__notes__endswith="Hush cough 5"), "Farah"),
        ]:
            with self.subTest(str(condition)):
                self.assertEqual(names(Patient.objects.filter(condition).order_by("born")), expected)

    def test_aggregates(self) -> None:
        self.assertEqual(
            Patient.objects.aggregate(total=Sum("balance"), mean=Avg("balance"), last=Max("born")),
            {"total": Decimal("153.75"), "mean": Decimal("25.625"), "last": date(1995, 6, 9)},
        )
        by_ward = Visit.objects.values_list("patient__ward").annotate(Sum("fee")).order_by("patient__ward")
        self.assertEqual(list(by_ward), [("east", 220), ("west", 130)])
        busy = Patient.objects.annotate(count=Count("visits"), paid=Sum("visits__fee")).filter(paid__gt=50)
        self.assertEqual(names(busy.order_by("-count")), "Farah Émile Dana")

    def test_expressions(self) -> None:
        visits = Visit.objects.filter(patient=OuterRef("pk"))
        rows = Patient.objects.filter(Exists(visits.filter(fee__gte=40))).annotate(
            year=ExtractYear("born"),
            size=Length("name"),
            last=Subquery(visits.order_by("-fee").values("notes")[:1]),
            place=Window(Rank(), order_by="-balance"),
        )
        self.assertEqual(
            list(rows.order_by("born").values_list("year", "size", "last", "place")),
            [(1990, 10, "Hush cough 4", 2), (1995, 10, "Hush cough 5", 1)],
        )

    def test_paging_and_related_rows(self) -> None:
        self.assertEqual(names(Patient.objects.order_by("-balance")[1:3]), "Émile Dana")
        self.assertEqual(Patient.objects.filter(visits__fee__gt=10).distinct().count(), 4)
        self.assertEqual(len(list(Visit.objects.select_related("patient").iterator(chunk_size=4))), 15)
        self.assertEqual([it.visits.count() for it in Patient.objects.prefetch_related("visits").order_by("pk")][-1], 5)
        oldest = Patient.objects.order_by("ward", "born").distinct("ward")
        self.assertEqual(names(oldest), "Björn Ada")


class WriteTests(Filled):
    def test_updates(self) -> None:
        Patient.objects.filter(ward="west").update(balance=F("balance") + 1, name=Concat("name", Value("er Hush")))
        east = list(Patient.objects.select_for_update().filter(ward="east"))
        for patient in east:
            patient.name += "ing"
            patient.details = {"allergy": "Hush none"}
        Patient.objects.bulk_update(east, ["name", "details"])
        self.assertEqual(
            list(Patient.objects.order_by("born").values_list("name", "balance")[:2]),
            [("Ada Husher Hush", Decimal(1)), ("Björn Hushing", Decimal("10.25"))],
        )

    def test_upserts(self) -> None:
        _, created = Patient.objects.update_or_create(email="hush1@example.test", defaults={"name": "Bo Hush"})
        self.assertFalse(created)
        Patient.objects.bulk_create(
            [Patient(name="Al Hush", email="hush0@example.test"), Patient(name="Gus Hush", email="hush6@example.test")],
            update_conflicts=True,
            unique_fields=["email"],
            update_fields=["name"],
        )
        self.assertEqual(names(Patient.objects.order_by("pk")), "Al Bo Chidi Dana Émile Farah Gus")

    def test_constraints(self) -> None:
        for patient in [
            Patient(name="Hush", email="hush0@example.test"),
            Patient(name="Hush", email="HUSH0@example.test"),
            Patient(name="Hush", email="hush7@example.test", balance=-501),
        ]:
            with self.subTest(patient.email):
                self.assertRaises(ValidationError, patient.full_clean)
                with self.assertRaises(IntegrityError), transaction.atomic():
                    patient.save()

    def test_cascading_delete(self) -> None:
        self.assertEqual(Patient.objects.filter(name__contains="Dana Hush").delete()[0], 4)


class AuthTests(Filled):
    def test_logging_in(self) -> None:
        self.assertIsNone(authenticate(username="hush.admin", password="another"))
        self.client.post("/admin/login/", {"username": "hush.admin", "password": people.PASSWORD})
        self.assertContains(self.client.get("/admin/"), "hush.admin")

    def test_a_name_is_taken_in_any_case(self) -> None:
        form: UserCreationForm[User] = UserCreationForm({"username": "HUSH.admin", "password1": "x", "password2": "x"})
        self.assertEqual(list(form.errors), ["username"])

    def test_resetting_a_password(self) -> None:
        self.client.post("/accounts/password_reset/", {"email": "hush.admin@EXAMPLE.test"})
        link = re.findall(r"/accounts/reset/\S+", str(mail.outbox[0].body))[0]
        self.client.post(self.client.get(link)["Location"], {"new_password1": "newer", "new_password2": "newer"})
        self.assertIsNotNone(authenticate(username="hush.admin", password="newer"))


class AdminTests(Filled):
    def setUp(self) -> None:
        self.client.force_login(User.objects.get())

    def test_lists(self) -> None:
        for query, expected in [
            ("q=hush2@EXAMPLE.test", "Chidi"),
            ('q="hush cough 4"&o=-3', "Farah Émile"),
            ("born__year=1975", "Björn"),
            ("ward=west&o=4&_facets=True", "Ada Chidi Émile"),
        ]:
            with self.subTest(query):
                page = self.client.get("/admin/clinic/patient/?" + query)
                self.assertEqual(names(page.context["cl"].result_list), expected)
        self.assertContains(self.client.get("/admin/auth/user/?q=hushby"), "Hush.Admin@example.test")

    def test_changes_are_logged(self) -> None:
        page = f"/admin/clinic/patient/{Patient.objects.get(name='Ada Hush').pk}/"
        fields = {"name": "Adele Hush", "email": "hush0@example.test", "balance": "3", "ward": "west"}
        self.assertEqual(self.client.post(page + "change/", fields | {"details": '{"a": "Hush"}'}).status_code, 302)
        self.assertContains(self.client.get(page + "history/"), "Adele Hush")
        self.client.post(page + "delete/", {"post": "yes"})
        self.assertEqual([entry.object_repr for entry in LogEntry.objects.all()], ["Adele Hush"] * 2)


class CommittedTests(TransactionTestCase):
    def test_rows_outlive_their_transaction(self) -> None:
        start_afresh()
        self.assertEqual(sum(visit.fee for visit in Visit.objects.iterator(chunk_size=2)), 350)
