"""`tieout report`."""

from argparse import Namespace
from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID

from agent.engine.records import to_json
from agent.errors import Refused
from apps.accounts.models import Workspace
from apps.accounts.services import first_workspace_owner
from apps.exports.formats import PACK_FORMATS
from apps.outbox.models import Delivery
from apps.reports.delivery import delivering
from apps.reports.editions import contents, editions
from apps.reports.models import Edition, Report
from apps.reports.pages.downloads import pack_to_save
from apps.reports.services import reports_of
from apps.runs.lease import release_all
from apps.site.commands.exports import format_for, save
from apps.site.commands.output import say, say_json, say_table, tell

_AWAITING = "It has not been sent, as it awaits approval on its page."


def reports(options: Namespace) -> None:
    workspace = first_workspace_owner().workspace
    found = {one: one.editions.filter(cause__in=Edition.ISSUED).first() for one in reports_of(workspace)}
    if options.json:
        say_json([_report_json(report, latest) for report, latest in found.items()])
    elif not found:
        say("There are no reports. Make one on the Reports page of `tieout serve`.")
    else:
        rows = [
            (
                report.id,
                report,
                report.version.setup.schedule,
                "paused" if report.paused_at else _local(workspace, report.next_at),
                f"{_local(workspace, latest.due_at)}, {_state(latest)}: {latest.id}" if latest else "",
            )
            for report, latest in found.items()
        ]
        say_table(["report", "title", "schedule", "next", "latest edition"], rows)


def run(options: Namespace) -> int:
    member = first_workspace_owner()
    cause = Edition.Cause.BY_HAND if options.send else Edition.Cause.PREVIEW
    edition = editions.begin(_named(member.workspace, options.report), cause, asker=member, queue=False)
    sent: list[str] = []
    try:
        editions.finish(edition)
        sent = delivering.send_now(edition)
    except KeyboardInterrupt:
        release_all(0)
        raise Refused("Interrupted. The edition is saved, and a running server carries it on.") from None
    finally:
        edition.refresh_from_db()
        (say_json if options.json else _say_edition)(_edition_json(edition))
    for sentence in sent:
        tell(sentence)
    if edition.status == Edition.Status.FAILED:
        raise Refused(edition.reason)
    if not options.send:
        tell("This was a preview, so nothing was sent.")
        return 0
    if delivering.awaits_approval(edition):
        tell(_AWAITING)
        return 3
    if not sent:
        tell("The report has no destination, so nothing was sent.")
    unsent = edition.deliveries.exclude(status=Delivery.Status.SENT).exists()
    return int(unsent or bool(delivering.skipped(edition)))


def export(options: Namespace) -> None:
    format = format_for(options.to, PACK_FORMATS)
    try:
        edition = first_workspace_owner().workspace.editions.get(id=UUID(options.edition))
    except (ValueError, Edition.DoesNotExist):
        raise Refused(f"There is no edition {options.edition[:80]!r}. See `tieout report list`.") from None
    save(options.to, partial(format.write_pack, pack_to_save(edition)))


def _named(workspace: Workspace, name: str) -> Report:
    found = [one for one in reports_of(workspace) if name.casefold() in (str(one.id), str(one).casefold())]
    if len(found) > 1:
        raise Refused(f"{len(found)} reports have that title. Give an id from `tieout report list`.")
    if not found:
        raise Refused(f"There is no report {name[:80]!r}. See `tieout report list`.")
    return found[0]


def _local(workspace: Workspace, moment: datetime | None) -> str:
    return f"{moment.astimezone(workspace.zone):%Y-%m-%d %H:%M %Z}" if moment else ""


def _report_json(report: Report, latest: Edition | None) -> dict[str, Any]:
    return {
        "report": str(report.id),
        "title": str(report),
        "schedule": report.version.setup.schedule or None,
        "paused": bool(report.paused_at),
        "next_at": to_json(report.next_at),
        "latest": latest and _standing(latest),
    }


def _standing(edition: Edition) -> dict[str, Any]:
    return {"edition": str(edition.id), "status": edition.status, "due_at": to_json(edition.due_at)}


def _edition_json(edition: Edition) -> dict[str, Any]:
    """One that failed shows none of its sections."""
    made = edition.status in (Edition.Status.READY, Edition.Status.QUIET)
    parts = contents.pack_of(edition).parts if made else ()
    return _standing(edition) | {
        "notices": edition.notices,
        "sections": [{"title": one.title, "run": one.run_id, "text": one.answer.text} for one in parts],
    }


def _say_edition(edition: dict[str, Any]) -> None:
    for notice in edition["notices"]:
        say(f"! {notice}\n")
    for section in edition["sections"]:
        say(f"{section['title']}\n{'=' * len(section['title'])}\n\n{section['text'].rstrip()}\n")
        say(f"To list its figures, and open them: tieout resume {section['run']}\n")
    if edition["sections"]:
        say(f"To save it: tieout report export {edition['edition']} --to FILE.xlsx")


def _state(edition: Edition) -> str:
    return "awaits approval" if delivering.awaits_approval(edition) else edition.status
