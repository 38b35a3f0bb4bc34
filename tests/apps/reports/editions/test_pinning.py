from datetime import date

import pytest

from agent.definitions import Definition
from agent.errors import Refused
from agent.exclusions.exclusion import Exclusion
from agent.saved.record import Method as SavedMethod
from apps.blueprints import services as blueprints
from apps.conventions import services as conventions
from apps.definitions import services as definitions
from apps.reports import pinning, services
from apps.reports.editions import footing, restatements
from apps.runs import services as runs
from apps.runs.storage import repeated_of
from apps.sources.services import add_source
from tests.apps.reports.editions import sums
from tests.apps.reports.editions.sums import amounts, section
from tests.apps.reports.helpers import MAPPING, make_report, run_edition
from tests.apps.runs.threads import work

pytestmark = pytest.mark.usefixtures("cheap")
MARCH = ("March 2024", {"Rent": -410, "Sales": 1500})
POSTED = "SELECT * FROM books.journal"


def changed(*things):
    since = "since the method was pinned. The report goes by the earlier version."
    return [f"There has been a change to {thing} {since}" for thing in things]


def with_section(member, report, added):
    setup = report.version.setup
    setup = setup.model_copy(update={"sections": (*setup.sections, added)})
    return services.edit(member, report, setup, seen=report.version.number)


def test_it_goes_by_the_pinned_method_until_a_person_takes_todays(member, books):
    definitions.save(member, Definition("posted", "All lines.", POSTED), seen=0)
    books.map(MAPPING.replace("books.journal", "definitions.posted"))
    report = make_report(member, section("profit", "books.ledger_lines"))
    assert pinning.drift(report.version) == []

    books.map(MAPPING.replace("amount,", "amount * 2 AS amount,"))
    definitions.delete(member, "posted", seen=1)
    definitions.save(member, Definition("unrelated", "Nothing reads it."), seen=0)
    conventions.change(member, {"time_zone": "Asia/Tokyo", "currency": "USD"})
    exclusion = conventions.exclude(member, Exclusion("books", "customer", "Ash"), "A test")
    first = run_edition(report)

    things = ("the settings", "what is excluded from books", "the definition posted")
    assert amounts(first) == MARCH
    assert (
        first.notices == pinning.drift(report.version) == changed(*things, "the mapping books.ledger_lines")
    )
    again = work(runs.repeat(member, first.pieces.get().run, click="", queue=False))
    engine = runs.engine_for(again)
    assert not any(figure.moved for figure in repeated_of(again).figures)
    assert (engine.time_zone.key, engine.conventions.version, engine.exclusions) == ("UTC", 0, ())
    assert any("goes by the report's pinned one" in one for one in runs.answer_of(again).notices)

    conventions.lift(member, member.workspace.exclusions.get(number=exclusion.number))
    services.repin(member, report, seen=1)
    second, third = run_edition(report, "2024-05-03"), run_edition(report, "2024-05-04", "preview")

    assert amounts(second) == ("April 2024", {"Rent": -820, "Sales": 3020})
    assert second.notices == [
        "The method has changed since the edition of 3 April 2024, in the settings; the definition posted; "
        "the mapping books.ledger_lines. Figures may not be comparable with those reported before."
    ]
    assert (third.notices, pinning.drift(report.version)) == ([], [])


def test_a_saved_blueprint_outlives_its_deletion(member):
    saved = blueprints.save(member, None, "Sales", "", SavedMethod((), (), None, date(2024, 1, 1)))
    report = make_report(member, section("sales", blueprint=saved.name))
    blueprints.delete(member, saved.name)

    edition = run_edition(report)

    [kept] = runs.engine_for(edition.pieces.get().run).judgements.saved()
    assert (kept.deleted, edition.notices) == (False, changed("the saved blueprint saved_sales"))


def test_a_new_section_gets_what_was_added_since_but_not_what_was_changed(member, books, monkeypatch):
    monkeypatch.setattr(pinning, "check", sums.check)
    definitions.save(member, Definition("posted", "In words only."), seen=0)
    report = make_report(member)
    newer = add_source(member.workspace, "newer", "folder", {"path": str(books.journal.parent)}, trusted=True)
    newer.mappings.create(workspace=member.workspace, table="ledger_lines", sql=MAPPING)
    books.map(f"{MAPPING} WHERE false")
    definitions.save(member, Definition("posted", "All lines.", POSTED), seen=1)

    version = with_section(member, report, section("new", "newer.ledger_lines"))

    assert [pin.method.mappings for pin in pinning.pins_of(version).values()] == [
        {"books": {"ledger_lines": MAPPING}},
        {"books": {"ledger_lines": MAPPING}, "newer": {"ledger_lines": MAPPING}},
    ]
    with pytest.raises(Refused, match=r"“Posted” cannot run.*has no SQL.*Pin today's method first"):
        with_section(member, report, section("posted", "definitions.posted"))
    with pytest.raises(Refused, match="“Lost” cannot run") as refusal:
        with_section(member, report, section("lost", "books.nothing"))
    assert "Pin today's" not in str(refusal.value)


def test_an_upgrade_of_a_blueprints_sql_is_told_and_is_no_restatement(member, monkeypatch):
    report = make_report(member)
    run_edition(report)
    real = footing._of_blueprint
    monkeypatch.setattr(footing, "_of_blueprint", lambda name: real(name) + "2" * (name == "profit_and_loss"))
    monkeypatch.setattr(sums, "SUMS", sums.SUMS.replace("<> 'Bank'", "= 'Sales'"))

    edition = run_edition(report, "2024-05-03")

    moved, *_, upgraded = edition.notices
    assert moved == (
        "“Profit and loss” for March 2024 now comes out differently, though none of its records has changed. "
        "Rent was −$410.00 and now has none. That can come of a change to the SQL of the blueprint "
        "profit_and_loss."
    )
    assert upgraded.startswith("An upgrade of Tieout has changed the SQL of the blueprint profit_and_loss")
    assert restatements.restated(report) == {}
