import uuid

from django.db import models

from apps.accounts.models import Member, Workspace
from apps.reports.models.report import Report


class Feed(models.Model):
    """An address from which a spreadsheet reads a report's latest figures."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+")
    report = models.ForeignKey(Report, models.CASCADE, related_name="feeds")
    name = models.TextField()
    token_hash = models.CharField(max_length=64, unique=True, help_text="The token itself is never kept.")
    made_by = models.ForeignKey(Member, models.RESTRICT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    used_at = models.DateTimeField(null=True)
    revoked_by = models.ForeignKey(Member, models.RESTRICT, null=True, related_name="+")
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["created_at"]
        constraints = [
            models.UniqueConstraint(
                fields=["report", "name"], condition=models.Q(revoked_at=None), name="one_feed_of_a_name"
            )
        ]

    def __str__(self) -> str:
        return self.name
