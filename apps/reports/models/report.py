import uuid
from functools import cached_property

from django.db import models
from django.urls import reverse

from apps.accounts.models import Member, Workspace
from apps.reports.setup import Setup


class Report(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="reports")
    owner = models.ForeignKey(Member, models.RESTRICT, related_name="reports")
    created_at = models.DateTimeField(auto_now_add=True)
    paused_at = models.DateTimeField(null=True)
    deleted_at = models.DateTimeField(null=True, help_text="Its editions are kept.")
    next_at = models.DateTimeField(null=True, db_index=True, help_text="The first occurrence not yet begun.")
    timetable = models.TextField(blank=True, help_text="What `next_at` was worked out from, as JSON.")
    timed_by = models.PositiveIntegerField(default=0, help_text="The number of the settings among that.")

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.version.setup.title

    def get_absolute_url(self) -> str:
        return reverse("report", args=[self.id])

    @property
    def version(self) -> "Version":
        return self.versions.latest("number")


class Version(models.Model):
    """A report as it was set up at one time. It never changes."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    report = models.ForeignKey(Report, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    record = models.TextField(help_text="The Setup, as JSON.")
    method = models.TextField(help_text="The settings, definitions and mappings that it goes by, as JSON.")
    author = models.ForeignKey(Member, models.RESTRICT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["report", "number"], name="one_version_of_a_report")]

    def __str__(self) -> str:
        return f"version {self.number}"

    @cached_property
    def setup(self) -> Setup:
        return Setup.model_validate_json(self.record)
