"""With a real blueprint as the section."""

from decimal import Decimal

from apps.reports.delivery import delivering
from apps.reports.delivery.messages import owner
from apps.reports.editions import contents
from tests.apps.reports.helpers import MAPPING, PROFIT, make_report, run_edition


def test_a_late_posting_restates_a_profit_and_loss_by_its_pinned_mapping(member, books):
    report = make_report(member, PROFIT.model_copy(update={"against": "nothing"}))
    run_edition(report)
    books.post("2024-03-15", "Travel", "expense", 25)
    books.map(f"{MAPPING} WHERE false")

    pack = contents.pack_of(run_edition(report, "2024-05-03"))

    assert pack.notices[0] == (
        "Restated: “Profit and loss” for March 2024 has changed since it was reported. Net profit was "
        "$1,090.00 and is now $1,065.00 (down by $25.00), and 2 other figures moved."
    )
    assert [row[2].text for row in pack.annexes[1].rows] == ["journal.csv:18"]
    assert [one.now.value for one in pack.parts[0].findings.figures if one.lead] == [1100]


def test_a_ledger_that_stops_short_is_said_first_and_is_never_quiet(member, books):
    books.post("2024-05-01", "Rent", "expense", 410)
    section = PROFIT.model_copy(update={"against": "nothing", "amount": Decimal(10_000)})

    edition = run_edition(make_report(member, section, quiet=True), "2024-06-03", "preview")

    why = (
        "books.ledger_lines has no record dated from 2 to 31 May 2024, which is unusual for it. "
        "Its file may not have been refreshed."
    )
    assert (edition.status, edition.notices) == (
        "ready",
        [f"The figures in “Profit and loss” may be partial. {why}"],
    )
    assert why in " ".join(contents.pack_of(edition).parts[0].answer.text.split())


def test_a_total_that_may_be_partial_leaves_only_once_a_person_approves(member, books):
    books.post("2024-05-01", "Rent", "expense", 410)
    report = make_report(member, PROFIT.model_copy(update={"against": "nothing"}))

    edition = run_edition(report, "2024-06-03")

    assert not report.version.setup.approval
    assert (delivering.released(edition), delivering.awaited_without_messages(member.workspace)) == (
        False,
        [edition],
    )
    assert "may be partial" in owner.awaiting(edition).text
    delivering.decide(member, edition, approved=True, queue=False)
    assert delivering.released(edition)
