"""The simulated year in one process, and proof that its checks can fail.

A kill is an exception that nothing catches, after which the worker can neither commit nor send. A section's
run computes nothing: it gives the plan's total for the period that it was asked for. Nothing is rechecked,
and the workbook is a few bytes. In `python -m benchmarks.year` all of those are real.
"""

import json
import random
from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from agent.answer.document import Answer, Prose, Span
from agent.conventions.calendar import Calendar
from agent.conventions.typed import Reader
from agent.storage import dump
from agent.variance.key_figure import Findings
from apps.exports.pack import Part
from apps.outbox import sending
from apps.reports.editions import contents, notices, pieces
from apps.runs import tasks
from apps.runs.models import Run
from benchmarks.year import judge, plan
from benchmarks.year.receiver import Receiver
from benchmarks.year.trial import Trial
from benchmarks.year.worker import Worker, lightened
from tests.servers.smtp import SmtpServer

pytestmark = pytest.mark.django_db(transaction=True)


class Killed(BaseException):
    pass


def die(outcome):
    if connection.connection:
        connection.connection.rollback()
    raise Killed(outcome)


def pair(turns):
    """The second takes its turn in the midst of the first's, between two of its transactions."""
    chance, outcomes = random.Random(turns[0].seed), {}

    def take(number, pause=lambda: None):
        try:
            outcomes[number] = Worker(die, pause).take(turns[number])
        except Killed as death:
            [outcomes[number]] = death.args

    def let_the_other_in():
        if 1 not in outcomes and chance.random() < 0.15:
            take(1)

    take(0, let_the_other_in)
    if 1 not in outcomes:
        take(1)
    return list(outcomes.values())


def answer(run_id):
    Run.objects.filter(id=run_id).update(status=Run.Status.ANSWERED, finished_at=timezone.now())


def read(piece):
    period = Reader(Calendar(), piece.run.as_of).period(piece.asked.period)
    found = Findings(period.name or period.dates, period.start, period.end, "", "", ())
    return {"findings": json.dumps(dump(found))}


def part(piece):
    text = f"Net profit rose by some, to £{plan.sales(piece.found.start, piece.found.end):,}."
    return Part("Sales", Answer("", text, (Prose((Span(text),)),), (), {}, (), (), ()), None, "", piece.found)


@pytest.fixture
def run(member, tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "advance", answer)
    monkeypatch.setattr(pieces, "_read", read)
    monkeypatch.setattr(contents, "_part", part)
    monkeypatch.setattr(contents, "annexes_of", lambda edition: ())
    for name in ("alarms", "of_method"):
        monkeypatch.setattr(notices, name, lambda edition: [])
    # The two share a connection, which a task would close as it starts.
    monkeypatch.setattr(connection, "close_if_unusable_or_obsolete", lambda: None)

    def run(**options):
        with SmtpServer() as smtp, Receiver() as webhook, lightened():
            for name, value in smtp.environment.items():
                monkeypatch.setenv(name, value)
            trial = Trial(pair, smtp, webhook, seed=1, **options)
            trial.set_up(member, tmp_path / "books")
            trial.run()
        return trial

    return run


def test_a_year_delivers_each_occurrence_once_or_shows_it_as_unknown(run):
    trial = run()

    assert trial.problems() == []
    assert len(plan.occurrences()) == 12 + 52
    assert set(trial.killed) == trial.passed
    stages = {"reports.tick", "reports.advance", "runs.advance", "outbox.deliver"}
    assert stages <= {point.partition(":")[0] for point in trial.killed}
    assert {one.channel for one in trial.unknown()} == {"email", "webhook"}
    _each_check_notices_its_fault(trial)


def _each_check_notices_its_fault(trial):
    def faults(messages=trial.messages, unknown=None, kills=99):
        return " ".join(judge.problems(plan.occurrences(), messages, unknown or trial.unknown(), kills))

    def altered(message, **changes):
        return faults([replace(one, **changes) if one is message else one for one in trial.messages])

    for channel in judge.CHANNELS:
        [first, *_] = ours = [one for one in trial.messages if one.channel == channel]
        late = next(one for one in ours if one.says_late)
        assert "arrived 2 times" in faults([*trial.messages, first])
        assert "never arrived" in faults([one for one in trial.messages if one is not first])
        assert "no occurrence's figure" in altered(first, text=first.text.replace("1,088.85", "1,088.86"))
        assert "another period" in altered(first, text=first.text.replace("2024", "2023"))
        assert "does not say so" in altered(late, text=late.text.replace("is late", "is"))
        assert "says that it is late" in altered(first, text=first.text.replace("Net", "is late by Net"))
        assert "arrived at" in altered(first, at=first.at - plan.HOUR)
    assert "after only 0 kills" in faults(kills=0)


def test_an_outbox_that_sends_again_when_in_doubt_is_caught(run, monkeypatch):
    apply = sending._apply
    monkeypatch.setattr(
        sending,
        "_apply",
        lambda delivery, outcome: apply(
            delivery, replace(outcome, ended="put off") if outcome.ended == "unknown" else outcome
        ),
    )

    trial = run(end=plan.START + timedelta(days=5), aim="after the last bytes")

    assert "arrived 2 times" in " ".join(trial.problems())
