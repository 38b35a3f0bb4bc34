"""Shows a message from its own bytes, so that what is approved cannot differ from what is sent."""

import json
import re
from html import unescape
from io import BytesIO
from typing import Any

from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from apps.outbox import message
from apps.outbox.models import Delivery
from apps.outbox.posting import webhook_id
from apps.site.pages import POLICY

# An email gets its inline styles and its own pictures, and can run, load and submit nothing.
_CONTENT = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
EMAIL_POLICY = f"sandbox; {_CONTENT}; frame-ancestors 'none'"
FRAME_POLICY = f"sandbox allow-popups allow-popups-to-escape-sandbox; {_CONTENT}; frame-ancestors 'self'"
_MRKDWN = re.compile(r"(\*?)<(https?://[^|>]+)\|([^>]+)>\1|\*([^*]+)\*|(.[^*<]*)", re.DOTALL)


def respond(
    request: HttpRequest, delivery: Delivery, template: str, context: dict[str, Any]
) -> HttpResponseBase:
    """The page, which includes outbox/message.html, or else the part of an email that `?as=` names."""
    if "as" in request.GET:
        return _part(delivery, request.GET["as"])
    response = render(request, template, context | {"delivery": delivery} | _shown(delivery))
    response["Content-Security-Policy"] = f"{POLICY}; frame-src 'self'"
    return response


def _part(delivery: Delivery, which: str) -> HttpResponseBase:
    payload = delivery.payload
    if not delivery.is_email:
        raise Http404
    if which == "html":
        return HttpResponse(message.viewable(payload), headers={"Content-Security-Policy": EMAIL_POLICY})
    if which == "frame":
        # No page of Tieout's opens in a frame, so a figure's trace gets a tab of its own.
        html = message.viewable(payload).replace("<head>", '<head><base target="_blank"/>', 1)
        headers = {"Content-Security-Policy": FRAME_POLICY, "X-Frame-Options": "SAMEORIGIN"}
        return HttpResponse(html, headers=headers)
    if which == "eml":
        saved = {"Content-Disposition": f'attachment; filename="{delivery.id.hex}.eml"'}
        return HttpResponse(bytes(payload), content_type="message/rfc822", headers=saved)
    if which == "attachment" and (file := message.attachment_of(payload)):
        content = BytesIO(file.content)
        return FileResponse(content, as_attachment=True, filename=file.name, content_type=file.content_type)
    raise Http404


def _shown(delivery: Delivery) -> dict[str, Any]:
    if delivery.is_email:
        email = message.parsed(delivery.payload)
        names = ("From", "To", "Subject", "Date", "Message-ID")
        return {
            "headers": [(name, email[name]) for name in names if name in email],
            "text": message.part_of(delivery.payload, "plain"),
            "attachment": message.attachment_of(delivery.payload),
        }
    body = json.loads(bytes(delivery.payload))
    shown: dict[str, Any] = {"text": json.dumps(body, indent=2, ensure_ascii=False)}
    if delivery.channel == Delivery.Channel.WEBHOOK:
        return shown | {"headers": [("webhook-id", webhook_id(delivery))] if delivery.recipients else []}
    return shown | {"slack": [_block(block) for block in body["blocks"]]}


def _block(block: dict[str, Any]) -> tuple[str, list[SafeString]]:
    texts = block.get("fields") or block.get("elements") or [block["text"]]
    return "fields" if "fields" in block else block["type"], [_drawn(text) for text in texts]


def _drawn(text: dict[str, str]) -> SafeString:
    """Of mrkdwn, only what Tieout writes: links, and bold."""

    def draw(star: str, link: str, label: str, bold: str, rest: str) -> SafeString:
        words = format_html("{}", unescape(label or bold or rest))
        if link:
            words = format_html('<a href="{}">{}</a>', unescape(link), words)
        return format_html("<strong>{}</strong>", words) if star or bold else words

    if text["type"] == "plain_text":
        return format_html("{}", text["text"])
    return format_html_join("", "{}", ((draw(*piece),) for piece in _MRKDWN.findall(text["text"])))
