from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_save


class AccountsConfig(AppConfig):
    name = "apps.accounts"

    def ready(self) -> None:
        post_save.connect(_let_superuser_in, sender=self.get_model("User"))


def _let_superuser_in(instance: Any, created: bool, raw: bool, **_: object) -> None:
    """Access comes from membership alone, so `createsuperuser` would otherwise lead nowhere."""
    from apps.accounts.services import make_owner

    if created and instance.is_superuser and not raw:
        make_owner(instance)
