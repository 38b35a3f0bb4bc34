"""What an edition says before its sections. It is written when the edition ends."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from itertools import groupby

from django.utils import timezone

from agent.answer.staleness import age
from agent.blueprints.words import joined
from agent.context.quoting import counted
from agent.conventions.period import spoken
from apps.reports import pinning
from apps.reports.delivery import readers
from apps.reports.editions import rechecks
from apps.reports.editions.footing import Footing, footing_in
from apps.reports.editions.restatements import changes_in
from apps.reports.models import Edition, Piece
from apps.runs.method import Method

LATE = timedelta(minutes=15)
HELD_UP = timedelta(hours=1)
"""From its start to the outbox. Investigations can take longer than `LATE`."""
_IS_LATE = "This edition is late by"


def lateness(edition: Edition) -> timedelta | None:
    """By how much a scheduled edition began late or, if it was then held up, reached the outbox late."""
    late = (_held_until(edition) or edition.started_at or edition.created_at) - edition.due_at
    return late if edition.cause == Edition.Cause.SCHEDULE and late > LATE else None


def timing(edition: Edition) -> str:
    """A sentence if it is late, or stands in for another. It suits a failed edition too."""
    due = _moment(edition, edition.due_at)
    if replaced := edition.retries:
        fate = "failed" if replaced.status == Edition.Status.FAILED else "was not approved"
        return f"This edition replaces the one of {due}, which {fate}. It covers the same period."
    if late := lateness(edition):
        rest = late % (timedelta(days=1) if late.days else timedelta(hours=1))
        by = " and ".join(dict.fromkeys(filter(None, [age(late), age(rest)])))
        if edition.started_at and _held_until(edition):
            return (
                f"{_IS_LATE} {by}. It was due on {due}, began on {_moment(edition, edition.started_at)}, and "
                "was then held up. It covers the period that it would have on time."
            )
        return (
            f"{_IS_LATE} {by}. It was due on {due}, and covers the period that it would have "
            f"then, from the records as they were on {_moment(edition, edition.due_at + late)}."
        )
    return ""


def on_leaving(edition: Edition) -> list[str]:
    """Its notices, which are out of date if it has been held up since they were written."""
    if not (lateness(edition) and _held_until(edition)) or edition.status == Edition.Status.FAILED:
        return list(edition.notices)
    said = [one for one in edition.notices if not one.startswith(_IS_LATE)]
    said.insert(len(alarms(edition)), timing(edition))
    return said


def alarms(edition: Edition) -> list[str]:
    """What a report may not stay quiet about, whether or not anything is material."""
    titles = _titles(edition)
    checks = [
        f"A check did not hold in “{titles[key]}”: {name}."
        for key, footing in _footings(edition).items()
        for name in footing.failed_checks
    ]
    checks += [
        f"A check did not hold in “{titles[piece.section]}” for {piece.found.period}, as it is now: {name}."
        for piece in edition.pieces.filter(role=Piece.Role.RECHECK).exclude(changes=[])
        for name in footing_in(piece).failed_checks
    ]
    return [*partial(edition), *checks, *_changed(edition, titles), *_not_rechecked(edition, titles)]


def of_method(edition: Edition) -> list[str]:
    footings = _footings(edition)
    since = _since_the_last(edition, footings)
    return list(dict.fromkeys([*since, *pinning.drift(edition.version, footings), *_torn(footings)]))


def partial(edition: Edition) -> list[str]:
    titles: dict[str, list[str]] = {}
    for piece in edition.pieces.filter(role=Piece.Role.SECTION):
        for sentence in piece.found.partial:
            titles.setdefault(sentence, []).append(f"“{piece.asked.title}”")
    return [f"The figures in {joined(where)} may be partial. {why}" for why, where in titles.items()]


def _changed(edition: Edition, titles: Mapping[str, str]) -> Iterator[str]:
    for _, group in groupby(changes_in(edition), lambda one: (one.now_run, one.period)):
        first, *others = sorted(group, key=lambda one: not one.lead)
        was, now, difference = first.shown
        was, now = (
            f"was {was}" if first.was else "had no figure",
            f"is now {now}" if first.now else "now has none",
        )
        example = f"{first.label} {was} and {now}"
        # In words, as a line may break between a sign and its amount.
        if gap := first.difference:
            example += f" ({'up' if gap > 0 else 'down'} by {difference.lstrip('+−')})"
        example += f", and {counted(len(others), 'other figure')} moved" if others else ""
        where = f"“{titles[first.section]}” for {first.period}"
        if first.restated:
            caution = f" There has also been a change to {first.caution}." if first.caution else ""
            yield f"Restated: {where} has changed since it was reported. {example}.{caution}"
        else:
            cause = first.caution or "the date, a customer's link or a decision on an open item"
            yield (
                f"{where} now comes out differently, though none of its records has changed. {example}. "
                f"That can come of a change to {cause}."
            )


def _not_rechecked(edition: Edition, titles: Mapping[str, str]) -> Iterator[str]:
    failed = edition.pieces.filter(role=Piece.Role.RECHECK).exclude(problem="").select_related("original")
    unmade = [(one.original, one.problem) for one in failed if one.original]
    unmade += [(one, "There was no time left for it.") for one in rechecks.unmade(edition)]
    for (key, problem), group in groupby(unmade, lambda one: (one[0].section, one[1])):
        periods = " or ".join(piece.found.period for piece, _ in group)
        yield f"In “{titles[key]}”, whether {periods} has changed could not be checked. {problem}"


def _since_the_last(edition: Edition, footings: Mapping[str, Footing]) -> Iterator[str]:
    """Since the last that was received, so that an edition which stayed quiet does not use up the news."""
    if (last := readers.last_told(edition)) is None:
        return
    before = {piece.section: piece for piece in last.pieces.filter(role=Piece.Role.SECTION)}
    pins, changed = pinning.pins_of(edition.version), []
    for section in edition.version.setup.sections:
        if (piece := before.get(section.key)) is None:
            continue
        pin, now, then = pins[section.key], footings[section.key], footing_in(piece)
        if pinning.measure(piece.asked) != pinning.measure(section):
            changed.append(f"how “{section.title}” is set up")
            continue
        method = Method.read(piece.run.method)
        changed += pinning.differences(edition.workspace, section, method, pin.method, [now, then])
        # The others are told as drift.
        adopted = set(now.other_blueprints(then.blueprints)) - set(now.other_blueprints(pin.blueprints))
        changed += [f"the SQL of {what}" for what in (*sorted(adopted), *now.other_views(then))]
    if changed:
        day = spoken(last.due_on)
        yield (
            f"The method has changed since the edition of {day}, in {'; '.join(dict.fromkeys(changed))}. "
            "Figures may not be comparable with those reported before."
        )


def _torn(footings: Mapping[str, Footing]) -> Iterator[str]:
    """A vendor's records are shared by the sections, but a changed file is always read again."""
    versions: dict[str, str] = {}
    for footing in footings.values():
        for key, version in footing.tables.items():
            if versions.setdefault(key, version) != version:
                yield f"{key} changed while this edition was being made, so its sections may not agree."


def _footings(edition: Edition) -> dict[str, Footing]:
    return {piece.section: footing_in(piece) for piece in edition.pieces.filter(role=Piece.Role.SECTION)}


def _titles(edition: Edition) -> dict[str, str]:
    return {section.key: section.title for section in edition.version.setup.sections}


def _held_until(edition: Edition) -> datetime | None:
    until = edition.handed_at or timezone.now()
    limits = (edition.started_at, HELD_UP), (edition.finished_at, LATE)
    return until if any(since and until - since > limit for since, limit in limits) else None


def _moment(edition: Edition, moment: datetime) -> str:
    local = moment.astimezone(edition.workspace.zone)
    return f"{spoken(local.date())} at {local:%H:%M %Z}"
