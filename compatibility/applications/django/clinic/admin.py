from django.contrib import admin

from clinic.models import Patient

admin.site.register(
    Patient,
    list_display=["name", "email", "born", "balance"],
    list_filter=["ward", "born"],
    search_fields=["name", "=email", "visits__notes"],
    date_hierarchy="born",
    ordering=["name"],
)
