"""Draws deliveries on pages, and an answer's text in an email."""

from django import template
from django.db.models import QuerySet
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from agent.answer.document import Line, Span, given
from apps.outbox import interventions, wording
from apps.outbox.models import Delivery
from apps.runs.models import Run

register = template.Library()
register.filter("label", wording.label)
register.filter("caution", wording.caution)
register.filter("account", wording.account)
register.filter("receiver", wording.receiver)
register.filter("heading", wording.heading)
register.filter("open_to", interventions.open_to)
register.filter("version", interventions.version_of)

_LINK = '<a href="{}" style="color:inherit;white-space:nowrap;text-decoration-color:#abe">{}</a>'
_UNBROKEN = '<span style="white-space:nowrap">{}</span>'
_STYLES = {
    "plain": "{}",
    "strong": "<strong>{}</strong>",
    "emphasis": "<em>{}</em>",
    "code": "<code>{}</code>",
}
_TONES: dict[str, str] = {
    Delivery.Status.HELD: "waiting",
    Delivery.Status.SENT: "answered",
    Delivery.Status.FAILED: "failed",
    Delivery.Status.UNKNOWN: "waiting",
} | dict.fromkeys(Delivery.UNDER_WAY, "running")


@register.filter
def deliveries(run: Run) -> QuerySet[Delivery]:
    return run.deliveries.defer("payload")


@register.filter
def tone(delivery: Delivery) -> str:
    """The run's status whose colour it takes."""
    return _TONES.get(delivery.status, "")


@register.simple_tag(takes_context=True)
def mailed(context: template.Context, spans: Line) -> SafeString:
    def draw(span: Span) -> SafeString:
        text = format_html("{}", span.text)
        if link := context["links"].get(span.figure):
            text = format_html(_LINK, link, text)
        elif span.text.startswith("−"):  # a line may break between a sign and its amount
            text = format_html(_UNBROKEN, text)
        if span.style == "assumption":
            return format_html("{} ({})", text, given(span.definition))
        return format_html(_STYLES[span.style], text)

    return format_html_join("", "{}", ((draw(span),) for span in spans))
