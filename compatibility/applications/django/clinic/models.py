from django.db import models
from django.db.models.functions import Lower


class Patient(models.Model):
    name = models.CharField(max_length=120, db_index=True)
    email = models.EmailField(unique=True)
    sort_name = models.CharField(max_length=120, default="", blank=True)
    born = models.DateField(null=True, blank=True)
    balance = models.DecimalField(max_digits=12, decimal_places=2, default=0)
    address = models.GenericIPAddressField(null=True, blank=True)
    details = models.JSONField(default=dict, blank=True)
    ward = models.CharField(max_length=10, default="east")

    class Meta:
        constraints = [
            models.UniqueConstraint(Lower("email"), name="patient_email_lower"),
            models.CheckConstraint(condition=models.Q(balance__gte=-500), name="patient_credit"),
        ]

    def __str__(self) -> str:
        return self.name


class Visit(models.Model):
    patient = models.ForeignKey(Patient, models.CASCADE, related_name="visits")
    notes = models.TextField(blank=True)
    fee = models.PositiveIntegerField()
