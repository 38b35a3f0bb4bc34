import uuid

from django.db import models

from apps.accounts.models import Member, Workspace
from apps.reports.models.report import Report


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
    removed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.label
