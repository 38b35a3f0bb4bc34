from django.db import models
from django.urls import reverse

from apps.accounts.models import Member, Workspace
from apps.outbox.models import Delivery
from apps.reports.models.report import Report, Version
from apps.runs.models import Run


class Edition(models.Model):
    """One running of a report."""

    class Cause(models.TextChoices):
        SCHEDULE = "schedule", "Scheduled"
        BY_HAND = "by_hand", "Sent by hand"
        PREVIEW = "preview", "Preview"
        TEST = "test", "Test"

    class Status(models.TextChoices):
        WORKING = "working", "Running"
        READY = "ready", "Ready"
        QUIET = "quiet", "Nothing material"
        FAILED = "failed", "Failed"

    ISSUED = (Cause.SCHEDULE, Cause.BY_HAND)
    """Those that go to the report's readers, and make its history."""

    id = models.UUIDField(primary_key=True, help_text="Derived from its report, and its time or its click.")
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="editions")
    report = models.ForeignKey(Report, models.CASCADE, related_name="editions")
    version = models.ForeignKey(Version, models.RESTRICT, related_name="editions")
    cause = models.CharField(max_length=16, choices=Cause)
    asker = models.ForeignKey(Member, models.RESTRICT, null=True, related_name="+")
    test_to = models.ForeignKey("reports.Destination", models.RESTRICT, null=True, related_name="+")
    due_at = models.DateTimeField(help_text="Its periods roll from this day, however late it runs.")
    created_at = models.DateTimeField(auto_now_add=True)

    status = models.CharField(max_length=16, choices=Status, default=Status.WORKING)
    reason = models.TextField(blank=True, help_text="Why it failed. It holds no figure.")
    finished_at = models.DateTimeField(null=True)
    deliveries = models.ManyToManyField(Delivery, related_name="editions")

    class Meta:
        ordering = ["-due_at"]
        indexes = [models.Index(fields=["report", "-due_at"])]

    def __str__(self) -> str:
        return self.version.setup.title

    def get_absolute_url(self) -> str:
        return reverse("edition", args=[self.report_id, self.id])


class Piece(models.Model):
    """One of an edition's runs."""

    class Role(models.TextChoices):
        SECTION = "section"
        INVESTIGATION = "investigation"
        RECHECK = "recheck"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    edition = models.ForeignKey(Edition, models.CASCADE, related_name="pieces")
    section = models.CharField(max_length=64, help_text="The section's key.")
    role = models.CharField(max_length=16, choices=Role)
    run = models.OneToOneField(Run, models.RESTRICT, related_name="piece")
    findings = models.TextField(blank=True, help_text="A section's key figures, as JSON.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return str(self.run)
