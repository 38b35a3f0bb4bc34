import json
import re
from datetime import date, timedelta
from functools import cached_property

from django.db import models
from django.urls import reverse
from django.utils import timezone

from agent.storage import load
from agent.variance.key_figure import Findings
from agent.variance.section import Section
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
    retries = models.OneToOneField(
        "self", models.RESTRICT, null=True, related_name="retry", help_text="The one that it replaces."
    )
    investigate = models.BooleanField(default=False, help_text="Whether it may spend on the model.")
    approval = models.BooleanField(default=False, help_text="As its report asks, or as it may be partial.")
    started_at = models.DateTimeField(null=True, help_text="When its turn came.")
    wake_at = models.DateTimeField(null=True, help_text="When the sweeper next looks at it.")

    status = models.CharField(max_length=16, choices=Status, default=Status.WORKING)
    reason = models.TextField(blank=True, help_text="Why it failed. It holds no figure.")
    notices = models.JSONField(default=list, help_text="What it says first, as written when it ended.")
    finished_at = models.DateTimeField(null=True)

    tries = models.PositiveIntegerField(default=0, help_text="At handing it over to the outbox.")
    claimed_until = models.DateTimeField(null=True, help_text="When the next such try may be made.")
    handed_at = models.DateTimeField(null=True, db_index=True)
    deliveries = models.ManyToManyField(Delivery, related_name="editions")

    class Meta:
        ordering = ["-due_at"]
        indexes = [models.Index(fields=["report", "-due_at"])]

    def __str__(self) -> str:
        return self.version.setup.title

    def get_absolute_url(self) -> str:
        return reverse("edition", args=[self.report_id, self.id])

    @property
    def due_on(self) -> date:
        """In the workspace's zone."""
        return self.due_at.astimezone(self.workspace.zone).date()


class Piece(models.Model):
    """One of an edition's runs."""

    class Role(models.TextChoices):
        SECTION = "section"
        INVESTIGATION = "investigation"
        RECHECK = "recheck"
        # Made before a long interruption, and no part of what the edition says.
        SET_ASIDE = "set_aside"

    TELLS = models.Q(role=Role.SECTION) | (models.Q(role=Role.RECHECK) & ~models.Q(changes=[]))
    """Those that give a period's figures to the readers."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    edition = models.ForeignKey(Edition, models.CASCADE, related_name="pieces")
    section = models.CharField(max_length=64, help_text="The section's key.")
    role = models.CharField(max_length=16, choices=Role)
    run = models.OneToOneField(Run, models.RESTRICT, related_name="piece")
    original = models.ForeignKey(
        "self", models.RESTRICT, null=True, related_name="rechecks", help_text="The section that it rechecks."
    )
    waited = models.DurationField(default=timedelta, help_text="For its run, while Tieout was up.")
    looked_at = models.DateTimeField(default=timezone.now)

    settled = models.BooleanField(default=False, help_text="Whether its run has ended, and has been read.")
    problem = models.TextField(blank=True, help_text="Why nothing of it is used, if so.")
    findings = models.TextField(blank=True, help_text="Its key figures, as JSON.")
    first_day = models.DateField(null=True)
    last_day = models.DateField(null=True, help_text="Of its period, if that was over and can be rechecked.")
    footing = models.TextField(blank=True, help_text="What its figures rest on, as JSON.")
    changes = models.JSONField(default=list, help_text="The figures that a recheck found to have moved.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return str(self.run)

    @cached_property
    def asked(self) -> Section:
        """For a section or a recheck, as it was set up when it was first run."""
        return Section.model_validate_json(self.run.parameters["section"])

    @property
    def question(self) -> str:
        """An investigation's, without the directions that follow it."""
        return re.split(r"(?<=\?) (?![^“]*”)", self.run.question, maxsplit=1)[0]

    @cached_property
    def found(self) -> Findings:
        return load(Findings, json.loads(self.findings))
