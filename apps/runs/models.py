import uuid
from typing import Any, NoReturn

from django.db import models
from django.urls import reverse

from agent.contract import OWN_SQL
from agent.spend import Allowance
from apps.accounts.models import Member, Workspace
from apps.sources.models import Fetch, Source


class Run(models.Model):
    """A run's contract, and who holds it now. All that it has done is in its events."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting"
        ANSWERED = "answered"
        FAILED = "failed"
        CANCELLED = "cancelled"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="runs")
    asker = models.ForeignKey(Member, models.RESTRICT, related_name="runs")
    sources = models.ManyToManyField(Source, related_name="runs", help_text="The sources it may read.")
    question = models.TextField()
    blueprint = models.CharField(max_length=63, blank=True, help_text="If set, no model is used.")
    parameters = models.JSONField(default=dict)
    max_steps = models.PositiveIntegerField(help_text="The most model calls that it may make.")
    max_tokens = models.PositiveBigIntegerField(null=True)
    max_cost = models.DecimalField(max_digits=18, decimal_places=6, null=True, help_text="In US dollars.")
    time_zone = models.CharField(max_length=64)
    created_at = models.DateTimeField(auto_now_add=True)
    earlier = models.ForeignKey(
        "self",
        models.RESTRICT,
        null=True,
        related_name="repeats",
        help_text="The run that it repeats, with no model.",
    )
    changes = models.JSONField(
        default=list,
        help_text="The assumptions that a repeat changes. With none, it reads the sources afresh.",
    )
    follows = models.ForeignKey(
        "self", models.RESTRICT, null=True, related_name="follow_ups", help_text="The run that it continues."
    )
    inherited: "models.ManyToManyField[Result, Any]" = models.ManyToManyField(
        "Result", related_name="heirs", help_text="The results that it took over from the run it follows."
    )
    parent = models.ForeignKey(
        "self",
        models.CASCADE,
        null=True,
        related_name="subthreads",
        help_text="Set for a subthread, which has a lease and events of its own, and is never listed.",
    )
    fresh = models.BooleanField(default=False, help_text="Whether it reuses nothing that was read before it.")
    brief = models.JSONField(null=True, help_text="A subthread's brief.")
    method = models.TextField(blank=True, default="", help_text="The pinned Method that it goes by, as JSON.")
    as_of = models.DateField(null=True, help_text="The day from which its periods roll, if not its own.")
    unattended = models.BooleanField(
        default=False, help_text="Started by a report. It is never listed, and can neither ask nor send."
    )

    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED)
    fence = models.PositiveIntegerField(
        default=0, help_text="Rises with each claim; a stale holder cannot commit."
    )
    leased_until = models.DateTimeField(null=True)
    wake_at = models.DateTimeField(null=True, help_text="When it is next due to advance.")
    delay_reason = models.TextField(blank=True, help_text="Why it is parked until then, if it is.")
    retry_after = models.DateTimeField(
        null=True, help_text="The time to try again, if the other side named one."
    )
    delays = models.PositiveIntegerField(default=0, help_text="How often in a row this step was put off.")
    crashes = models.PositiveIntegerField(default=0, help_text="How often in a row its holder vanished.")
    reading = models.JSONField(default=list, help_text="How the fetches of the step in hand stand.")
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]
        indexes = [
            models.Index(fields=["workspace", "-created_at"]),
            models.Index(fields=["status", "wake_at"]),
        ]

    def __str__(self) -> str:
        return self.question

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.id])

    @property
    def root(self) -> "Run":
        """The run that keeps this one's results and fetches."""
        return self.parent or self

    @property
    def prefix(self) -> str:
        """What the names of a subthread's results start with."""
        return self.brief["prefix"] if self.brief else ""

    @property
    def attached(self) -> dict[str, str]:
        """A typed question's parameters are the files that came with it: each one's name, by its table."""
        return {} if self.blueprint else self.parameters

    @property
    def allowance(self) -> Allowance:
        return Allowance(self.max_steps, self.max_tokens, self.max_cost)

    def with_subthreads(self) -> models.QuerySet["Run"]:
        return Run.objects.filter(models.Q(id=self.id) | models.Q(parent=self))

    @property
    def finished(self) -> bool:
        return self.status in (self.Status.ANSWERED, self.Status.FAILED, self.Status.CANCELLED)

    @property
    def origin(self) -> str:
        if self.earlier_id:
            return "Recomputed" if self.changes else "Run again"
        return {OWN_SQL: "SQL", "": "Model"}.get(self.blueprint, "Blueprint")


class AppendOnly(Exception):
    def __init__(self) -> None:
        super().__init__("An event is never changed, and is deleted only with its run.")


class EventQuerySet(models.QuerySet["Event"]):
    def update(self, **changes: Any) -> NoReturn:
        raise AppendOnly

    def delete(self) -> NoReturn:
        raise AppendOnly


class Event(models.Model):
    """One thing that happened in a run. A trigger makes the database itself refuse to change it."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="events")
    run = models.ForeignKey(Run, models.CASCADE, related_name="events")
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=63)
    # Text, because jsonb reorders keys and the prompt must be replayed byte for byte.
    record = models.TextField(help_text="The agent's event, as JSON.")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = EventQuerySet.as_manager()

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_event_of_a_number")]

    def __str__(self) -> str:
        return f"{self.number}. {self.kind}"

    def save(self, **options: Any) -> None:
        if not self._state.adding:
            raise AppendOnly
        super().save(**options)

    def delete(self, *args: Any, **options: Any) -> NoReturn:
        raise AppendOnly


class Message(models.Model):
    """A person's words to a run under way. They wait here, as only the lease's holder may add an event."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="messages")
    run = models.ForeignKey(Run, models.CASCADE, related_name="messages")
    author = models.ForeignKey(Member, models.RESTRICT, related_name="messages")
    text = models.TextField()
    delivered = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.text


class Result(models.Model):
    id = models.UUIDField(primary_key=True)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="results")
    run = models.ForeignKey(Run, models.CASCADE, related_name="results")
    number = models.PositiveIntegerField()
    name = models.TextField()
    sources = models.ManyToManyField(Source, related_name="results", help_text="Every source beneath it.")
    record = models.TextField(help_text="The engine's Result, as JSON.")

    class Meta:
        ordering = ["number"]
        indexes = [models.Index(fields=["run", "name", "number"])]
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_result_of_a_number")]

    def __str__(self) -> str:
        return self.name


class FetchUse(models.Model):
    """Notes that a run has seen a fetch, so that it goes on seeing the same version of those records."""

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="fetch_uses")
    run = models.ForeignKey(Run, models.CASCADE, related_name="fetch_uses")
    fetch = models.ForeignKey(Fetch, models.RESTRICT, related_name="uses")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["run", "fetch"], name="one_use_of_a_fetch")]

    def __str__(self) -> str:
        return str(self.fetch)
