from django.db import models
from django.urls import reverse

from apps.accounts.models import Member, Workspace
from apps.runs.models import Run


class Delivery(models.Model):
    """One finished message, and how far it has got with each recipient. The message never changes."""

    class Channel(models.TextChoices):
        EMAIL = "email"
        SLACK = "slack"
        WEBHOOK = "webhook"

    class Status(models.TextChoices):
        HELD = "held", "Needs approval"
        DENIED = "denied", "Not approved"
        QUEUED = "queued", "Queued"
        # The last status in which it is certain that this try has sent nothing.
        CLAIMED = "claimed", "Connecting"
        SENDING = "sending", "Sending"
        SENT = "sent", "Sent"
        UNKNOWN = "unknown", "Outcome unknown"
        FAILED = "failed", "Failed"
        DROPPED = "dropped", "Not sent"

    UNDER_WAY = (Status.QUEUED, Status.CLAIMED, Status.SENDING)
    STUCK = (Status.UNKNOWN, Status.FAILED)
    NEEDS_A_PERSON = models.Q(status__in=STUCK) | models.Q(alarm=True)

    id = models.UUIDField(primary_key=True, help_text="The idempotency key, derived from what caused it.")
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="deliveries")
    # With none, it belongs to a report's edition.
    run = models.ForeignKey(Run, models.RESTRICT, null=True, related_name="deliveries")
    channel = models.CharField(max_length=16, choices=Channel, default=Channel.EMAIL)
    sender = models.TextField()
    recipients = models.JSONField()
    sealed_target = models.TextField(blank=True, default="", help_text="Where it is posted, and any secret.")
    unprompted = models.JSONField(default=list, help_text="The recipients that no person typed.")
    subject = models.TextField()
    payload = models.BinaryField(help_text="The bytes that are approved, and then sent.")
    created_at = models.DateTimeField(auto_now_add=True)
    alarm = models.BooleanField(default=False, help_text="Bad news, which no person has yet marked as seen.")

    decided_by = models.ForeignKey(Member, models.RESTRICT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)

    status = models.CharField(max_length=16, choices=Status)
    reached = models.JSONField(default=list, help_text="The recipients for whom it was accepted.")
    refused = models.JSONField(default=dict, help_text="The server's reason, by recipient.")
    withdrawn = models.JSONField(default=list, help_text="The recipients who may no longer have it.")
    in_doubt = models.JSONField(default=list, help_text="Who may or may not have it from the latest try.")
    reason = models.TextField(blank=True, help_text="What went wrong last.")
    tries = models.PositiveIntegerField(default=0)
    fence = models.PositiveIntegerField(default=0, help_text="Rises with each claim.")
    due_at = models.DateTimeField(null=True, help_text="When it is next tried, or when its claim runs out.")
    sent_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "deliveries"
        ordering = ["-created_at"]
        indexes = [
            models.Index(fields=["workspace", "-created_at"]),
            models.Index(fields=["status", "due_at"]),
        ]

    def __str__(self) -> str:
        return self.subject

    def get_absolute_url(self) -> str:
        return reverse("delivery", args=[self.id])

    @property
    def awaits_approval(self) -> bool:
        return self.status == self.Status.HELD

    @property
    def owed(self) -> list[str]:
        """The recipients whom the next try is for."""
        done = {*self.reached, *self.refused, *self.withdrawn}
        return [one for one in self.recipients if one not in done]

    @property
    def is_email(self) -> bool:
        return self.channel == self.Channel.EMAIL


class Intervention(models.Model):
    """What a person did about a delivery that had failed, or whose outcome was unknown."""

    class Action(models.TextChoices):
        RECEIVED = "received", "marked it as received"
        AGAIN = "again", "sent it again"
        DROP = "drop", "gave up on it"
        SEEN = "seen", "marked it as seen"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="interventions")
    member = models.ForeignKey(Member, models.RESTRICT, related_name="+")
    action = models.CharField(max_length=16, choices=Action)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.member} {self.get_action_display()}"
