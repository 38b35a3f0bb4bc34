"""Writes an email, and reads it back. Code writes all of it, from stored answers."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from email import message_from_bytes, policy
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import format_datetime
from typing import Literal
from uuid import UUID

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from agent.answer.document import Answer, Block, Chart, Grid, GridRow, Heading, Span, without_charts_of_tables
from agent.context.quoting import one_line
from apps.runs.models import Run
from apps.site import environment

LONGEST_SUBJECT = 150
# Seven bits and short lines, so that no server on the way has cause to change a byte.
_WIRE = policy.SMTP.clone(cte_type="7bit")


@dataclass(frozen=True)
class Attachment:
    name: str
    content_type: str
    content: bytes


@dataclass(frozen=True)
class Email:
    subject: str
    text: str
    html: str
    pictures: Mapping[str, bytes] = field(default_factory=dict)
    """PNGs, by the Content-ID that the HTML gives."""
    attachment: Attachment | None = None

    def as_bytes(self, key: UUID, sender: Address | None, to: Sequence[str], now: datetime) -> bytes:
        """With no sender, its `origin` is left to be put in front when it is sent."""
        message = EmailMessage(_WIRE)
        if to:
            message["To"] = ", ".join(to)
        message["Subject"] = self.subject
        message["Date"] = format_datetime(now)
        message["Auto-Submitted"] = "auto-generated"
        message.set_content(self.text, cte="quoted-printable")
        message.add_alternative(self.html, "html", cte="quoted-printable")
        html = list(message.iter_parts())[-1]
        for id, png in self.pictures.items():
            html.add_related(png, "image", "png", cid=f"<{id}>", disposition="inline")
        if file := self.attachment:
            message.add_attachment(file.content, *file.content_type.split("/"), filename=file.name)
        return (origin(key, sender) if sender else b"") + message.as_bytes()


def origin(key: UUID, sender: Address) -> bytes:
    # The id is written as it stands: folding a long one would encode it.
    return _WIRE.fold_binary(*_WIRE.header_store_parse("From", sender)) + (
        f"Message-ID: <{key.hex}@{sender.domain}>\r\n".encode()
    )


def subject_of(question: str) -> str:
    visible = "".join(c if c.isprintable() else " " for c in question)
    # In a header "=?" starts an encoded word, which can decode to anything, a line break included.
    return one_line(visible, LONGEST_SUBJECT).replace("=?", "= ?")


def compose(key: UUID, run: Run, answer: Answer, sender: Address, to: Sequence[str]) -> bytes:
    public = environment.address("TIEOUT_URL", "https", "http")
    site = f"{public.scheme}://{public.netloc}" if public else ""
    now = timezone.localtime(timezone=run.workspace.zone)
    source = f"Answered by Tieout for {run.workspace.name} on {now.day} {now:%B %Y}."
    address = site and site + run.get_absolute_url()
    links = {one.id: site and site + reverse("figure", args=[run.id, one.id]) for one in answer.figures}
    also = answer.also_said(run.question)
    page = {
        "title": run.question,
        "also": also,
        "answer": answer,
        "blocks": [
            tabled(block, answer) for block in without_charts_of_tables(answer.blocks, answer.figures)
        ],
        "links": links,
        "origin": source,
        "address": address,
    }
    trace = address and f"Trace any figure to its records: {address}"
    text = [run.question, also, answer.text, source, trace]
    html = render_to_string("outbox/email.html", page)
    return Email(subject_of(run.question), "\n\n".join(filter(None, text)), html).as_bytes(
        key, sender, to, now
    )


def parsed(payload: bytes | memoryview) -> EmailMessage:
    return message_from_bytes(bytes(payload), policy=policy.default)


def part_of(payload: bytes | memoryview, subtype: Literal["plain", "html"]) -> str:
    """Read back from the stored bytes, so that a preview cannot differ from what is sent."""
    part = parsed(payload).get_body([subtype])
    return str(part.get_content()).replace("\r\n", "\n").strip() if part else ""


def viewable(payload: bytes | memoryview) -> str:
    """The HTML part, with its pictures inside it, as a browser knows no Content-ID."""
    html = part_of(payload, "html")
    for part in parsed(payload).walk():
        if part.get_content_type() == "image/png":
            data = base64.b64encode(part.get_content()).decode()
            html = html.replace(f'"cid:{part["Content-ID"].strip("<>")}"', f'"data:image/png;base64,{data}"')
    return html


def attachment_of(payload: bytes | memoryview) -> Attachment | None:
    for part in parsed(payload).walk():
        if part.is_attachment():
            return Attachment(part.get_filename(""), part.get_content_type(), part.get_content())
    return None


def tabled(block: Block, answer: Answer) -> Block:
    """Mail programs draw no SVG, so a chart becomes a table of its marks."""
    if not isinstance(block, Chart):
        return block
    displays = {figure.id: figure.display for figure in answer.figures}
    rows = [GridRow(((Span(m.label),), (Span(displays[m.figure], m.figure),))) for m in block.marks]
    return Grid((Heading((Span(block.title),), numeric=False), Heading((), numeric=True)), tuple(rows))
