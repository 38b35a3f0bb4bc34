import uuid

from django.db import models

from apps.accounts.models import Member, Workspace
from apps.outbox.models import Delivery
from apps.reports.models.report import Report, Version


class Destination(models.Model):
    """Where a report is sent."""

    class Kind(models.TextChoices):
        EMAIL = "email", "Email"
        SLACK = "slack", "Slack"
        WEBHOOK = "webhook", "Webhook"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    report = models.ForeignKey(Report, models.CASCADE, related_name="destinations")
    kind = models.CharField(max_length=16, choices=Kind)
    label = models.TextField(help_text="The email address, or a name for it that holds no secret.")
    sealed_settings = models.TextField(blank=True)
    added_by = models.ForeignKey(Member, models.RESTRICT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    consented_by = models.ForeignKey(Member, models.RESTRICT, null=True, related_name="+")
    consented_at = models.DateTimeField(null=True)
    consented_to = models.ForeignKey(Version, models.RESTRICT, null=True, related_name="+")
    removed_by = models.ForeignKey(Member, models.RESTRICT, null=True, related_name="+")
    removed_at = models.DateTimeField(null=True)
    deliveries = models.ManyToManyField(Delivery, related_name="+")

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.label


class Handover(models.Model):
    """That an edition's messages are in the outbox, and what a person decided about them."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    edition = models.OneToOneField("reports.Edition", models.CASCADE, related_name="handover")
    skipped = models.JSONField(default=list, help_text="Each destination that was left out, and why.")
    approved = models.BooleanField(null=True)
    decided_by = models.ForeignKey(Member, models.RESTRICT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return str(self.edition)


class Contact(models.Model):
    """Where a member is told that a report of theirs needs them."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    member = models.OneToOneField(Member, models.CASCADE, related_name="+")
    address = models.TextField()
    set_by = models.ForeignKey(Member, models.RESTRICT, related_name="+")
    set_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.address
