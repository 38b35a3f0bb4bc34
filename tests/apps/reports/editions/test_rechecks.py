from datetime import date

import pytest

from apps.reports import services
from apps.reports.delivery import delivering, destinations
from apps.reports.editions import annexes, contents, restatements
from tests.apps.reports.editions.sums import section
from tests.apps.reports.helpers import MAPPING, make_report, run_edition

pytestmark = pytest.mark.usefixtures("cheap")


def texts(annex):
    return [[entry.text for entry in row] for row in annex.rows]


def moves(edition):
    return [(one.period, one.label, *one.shown) for one in restatements.changes_in(edition)]


def test_a_changed_period_is_told_once_with_its_records_and_their_links(member, vendor, settings, client):
    settings.TIEOUT_ORIGIN = "https://tieout.example"
    vendor.sales |= {"s3": ("2024-04-10", 725)}
    report = make_report(member, section("billing", "erp.lines", amount=1000), quiet=True)
    for on in "2024-03-03", "2024-04-03":
        run_edition(report, on, "schedule")
    vendor.sales["s1"] = ("2024-02-10", 650)

    edition = run_edition(report, "2024-05-03", "schedule")

    pack = contents.pack_of(edition)
    figures, records = pack.annexes
    assert (edition.status, vendor.fetches) == ("ready", 3)
    assert pack.notices[0] == (
        "Restated: “Billing” for February 2024 has changed since it was reported. Sales was $700.00 and is "
        "now $650.00 (down by $50.00)."
    )
    assert texts(figures) == [["Billing", "February 2024", "Sales", "$700.00", "$650.00", "−$50.00"]]
    assert [entry.value for entry in figures.rows[0][3:]] == [700, 650, -50]
    assert texts(records)[0][2:] == [
        "s1-Sales",
        "Changed",
        "amount was -700.00, now -650.00; date 2024-02-10; account Sales",
    ]
    assert records.rows[0][2].link == "https://erp.example/s1"
    client.force_login(member.user)
    for entry in figures.rows[0][3:]:
        assert entry.text in client.get(entry.link.removeprefix(settings.TIEOUT_ORIGIN)).text
    assert list(restatements.restated(report)) == [("billing", date(2024, 2, 29), "sales")]
    assert run_edition(report, "2024-05-10", "preview").status == "quiet"


def test_it_covers_three_earlier_periods_and_what_they_were_set_against(member, books, monkeypatch):
    monkeypatch.setattr(annexes, "MOST_RECORDS", 1)
    report = make_report(member)
    with monkeypatch.context() as patch:
        patch.setattr("apps.reports.editions.rechecks.start_next", lambda *_: None)
        for month in 2, 3, 4, 5:
            run_edition(report, f"2024-0{month}-03")
    for day in "2024-01-15", "2024-01-16", "2024-05-01":
        books.post(day, "Rent", "expense", 7)

    edition = run_edition(report, "2024-06-03")

    rechecked = [piece.found.period for piece in edition.pieces.filter(role="recheck")]
    assert rechecked == ["April 2024", "March 2024", "February 2024"]
    assert moves(edition) == [("January 2024", "Rent", "−$400.00", "−$414.00", "−$14.00")]
    added, rest = annexes.annexes_of(edition, str)[1].rows
    assert (added[2].text, added[3].text, rest[2].text) == ("journal.csv:18", "Added", "All 2 records")
    assert rest[2].link == edition.pieces.last().run.get_absolute_url()


def test_two_periods_that_move_alike_are_both_told_and_each_record_once(member, books):
    report = make_report(member, section("profit", amount=1000))
    for on in "2024-03-03", "2024-04-03":
        run_edition(report, on)
    for day in "2024-01-15", "2024-02-15", "2024-03-15":
        books.post(day, "Fees", "expense", 5)

    figures, records = annexes.annexes_of(run_edition(report, "2024-05-03"), str)

    assert [row[1] for row in texts(figures)] == ["March 2024", "February 2024", "January 2024"]
    assert [(row[0], row[2]) for row in texts(records)] == [
        ("Profit, February 2024 and January 2024", "journal.csv:18"),
        ("Profit, February 2024 and January 2024", "journal.csv:20"),
        ("Profit, March 2024", "journal.csv:22"),
    ]


@pytest.mark.parametrize("fate", ["declined", "undelivered"])
def test_a_change_that_nobody_received_is_told_again(member, books, fate):
    report = make_report(member, approval=True)
    delivering.decide(member, run_edition(report), approved=True)
    books.post("2024-03-15", "Sales", "income", -20)
    if fate == "undelivered":  # for want of a mail server
        destinations.add(member, report, "email", "cfo@example.com")
    lost = run_edition(report, "2024-04-10")
    delivering.decide(member, lost, approved=fate != "declined")
    books.post("2024-03-16", "Sales", "income", -3)

    edition = run_edition(report, "2024-04-17", "preview")

    assert moves(lost) == [("March 2024", "Sales", "$1,500.00", "$1,520.00", "+$20.00")]
    assert moves(edition) == [("March 2024", "Sales", "$1,500.00", "$1,523.00", "+$23.00")]


def test_a_line_that_drops_out_of_the_table_has_not_gone(member, books, client):
    report = make_report(member)
    run_edition(report)
    books.post("2024-03-15", "Fees", "expense", 5)
    books.post("2024-03-15", "Sales", "income", -1)

    edition = run_edition(report, "2024-04-10")

    assert moves(edition) == [
        ("March 2024", "Sales", "$1,500.00", "$1,501.00", "+$1.00"),
        ("March 2024", "Fees", "no data", "−$5.00", "n/a"),
    ]
    client.force_login(member.user)
    assert "$1,501.00" in client.get(annexes.annexes_of(edition, str)[0].rows[0][4].link).text


def test_a_restated_figure_whose_check_fails_says_so_first(member, books):
    report = make_report(member, section("checked"))
    run_edition(report)
    with books.journal.open("a") as file:
        file.write("J99,2024-03-09,Rent,expense,1.00,USD\n")

    failed, restated = run_edition(report, "2024-05-03").notices

    assert failed == "A check did not hold in “Checked” for March 2024, as it is now: Debits equal credits."
    assert restated.endswith("Rent was −$410.00 and is now −$411.00 (down by $1.00).")


@pytest.mark.parametrize("ran_on", ["2024-04-29", "2024-05-02"])
def test_a_period_that_was_not_over_is_not_restated_however_late_it_ran(member, books, clock, ran_on):
    clock(f"{ran_on} 08:00")
    report = make_report(member, section("running", period="this month"))
    run_edition(report, "2024-04-29")
    books.post("2024-04-30", "Sales", "income", -20)
    clock(f"{max(ran_on, '2024-04-30')} 09:00")

    edition = run_edition(report, "2024-04-30")

    assert (edition.notices, edition.pieces.count()) == ([], 1)


def test_a_recheck_that_cannot_be_made_is_said_and_keeps_it_from_staying_quiet(member, books):
    report = make_report(member, section("profit", "books.ledger_lines"), quiet=True)
    run_edition(report)
    books.journal.rename(books.journal.with_name("entries.csv"))
    books.map(MAPPING.replace("journal", "entries"))
    services.repin(member, report, seen=1)

    edition = run_edition(report, "2024-05-03", "preview")

    assert edition.status == "ready"
    assert edition.notices[0].startswith("In “Profit”, whether March 2024 has changed could not be")
    assert "books.journal" in edition.notices[0]
