from django.core.management.base import BaseCommand

from clinic import people


class Command(BaseCommand):
    help = "Adds the invented people."

    def handle(self, *_arguments: str, **_options: object) -> None:
        people.create()
