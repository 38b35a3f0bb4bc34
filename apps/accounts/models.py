import uuid
from pathlib import Path
from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    """A person who signs in. What they may see comes from their memberships alone."""


class Workspace(models.Model):
    """One company's sources, runs and people."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=200)
    time_zone = models.CharField(max_length=64)
    is_demo = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def folder(self) -> Path:
        """Where its evidence and uploads are kept."""
        return Path(settings.TIEOUT_HOME) / "workspaces" / str(self.id)


class Member(models.Model):
    class Role(models.TextChoices):
        OWNER = "owner"
        ANALYST = "analyst"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(fields=["workspace", "user"], name="one_membership")]

    def __str__(self) -> str:
        return str(self.user)


class SigningKey(models.Model):
    """The Ed25519 key that signs a workspace's bundles."""

    workspace = models.OneToOneField(Workspace, models.CASCADE, related_name="signing_key")
    sealed_key = models.TextField(help_text="The private key, encrypted as a source's settings are.")
    fingerprint = models.CharField(max_length=64)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.fingerprint
