import csv
from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from agent.errors import Refused
from agent.storage import Source
from apps.demo.company.entries import Kind
from tests.blueprints.files import books, compute, rows
from tests.blueprints.fixtures import answer, by_key, folder
from tests.blueprints.key_figures import key_figures
from tests.connectors.conformance.bench import Bench
from tests.memory import make_engine
from tests.servers.xero import Books, XeroStandIn, line
from tests.shared import shared

INVOICES = "id,customer_id,issue_date,due_date,total,currency"
SETTLEMENTS = "invoice_id,date,amount,currency\n"
IBM = {
    "invoices": """
        SELECT invoicenumber AS id, customerid AS customer_id, invoicedate AS issue_date, duedate AS due_date,
            invoiceamount AS total, 'USD' AS currency
        FROM ibm.wa_fn_usec_accounts_receivable""",
    "settlements": """
        SELECT invoicenumber AS invoice_id, settleddate AS date, invoiceamount AS amount, 'USD' AS currency
        FROM ibm.wa_fn_usec_accounts_receivable""",
}


@pytest.mark.parametrize("day", range(4))
def test_the_ageing_of_a_public_sample_is_as_expected(tmp_path, day):
    sample = shared("samples/accounts-receivable")
    as_of, count, *buckets, _ = list(csv.reader((sample / "expected_ageing.csv").read_text().splitlines()))[
        day + 1
    ]
    engine = make_engine(tmp_path, folder("ibm", sample, **IBM))

    outcome = compute(engine, "ar_ageing", source="ibm", as_of=as_of)

    assert [column.name for column in outcome.results[0].columns] == ["bucket", "amount"]
    names = ("current", "1-30", "31-60", "61-90", "over 90")
    assert list(by_key(engine, "ageing").items()) == list(zip(names, map(Decimal, buckets), strict=True))
    assert engine.result("receivables_open").row_count == int(count)
    assert all(check.passed for check in outcome.checks)


def test_only_what_was_known_on_the_day_counts(tmp_path):
    engine = books(
        tmp_path,
        invoices=f"""{INVOICES},status,void_date,write_off_date
due-today,Ash,2026-03-01,2026-03-31,1,USD,open,,
day-30,Ash,2026-02-01,2026-03-01,20,USD,open,,
day-31,Ash,2026-02-01,2026-02-28,300,USD,Storno 30,,
paid-later,Birch,2025-12-01,2025-12-31,4000,USD,paid,,
voided-later,Birch,2025-11-01,2025-12-30,50000,USD,void,2026-04-01,
lost-later,Birch,2025-11-01,,600000,USD,uncollectible,,2026-04-01
lost-sometime,Cedar,2025-11-01,2025-12-01,7,USD,Written-off,,
lost,Cedar,2025-11-01,2025-12-01,7,USD,uncollectible,,2026-03-31
voided,Cedar,2026-03-01,2026-03-02,7,USD,VOID,,
draft,Cedar,2026-03-01,2026-03-02,7,USD,draft,,
overpaid,Cedar,2026-01-01,2026-02-01,400,USD,paid,,
prepaid,Dogwood,2026-04-10,2026-05-10,80,USD,paid,,
said-paid,Dogwood,2026-03-20,2026-04-20,2,USD,paid,,
""",
        settlements=SETTLEMENTS
        + """paid-later,2026-04-02,4000,USD
overpaid,2026-01-20,100,USD
overpaid,2026-02-11,400,USD
prepaid,2026-03-30,80,USD
""",
        ledger_lines="""date,account,account_type,amount,currency,counterparty
2026-03-01,1200 Trade debtors,asset,321,USD,Ash
2026-03-01,1200 Trade debtors,asset,654500,USD,Birch
2026-03-01,1200 Trade debtors,asset,-100,USD,cedar
2026-03-01,1200 Trade debtors,asset,-78,USD,Dogwood
2026-03-01,Provision for doubtful debtors,asset,-9,USD,
2026-04-01,1200 Trade debtors,asset,9,USD,Ash
""",
    )

    shown = answer(engine, "ar_ageing", source="books", as_of="2026-03-31")

    assert list(by_key(engine, "ageing").values()) == [3, 20, 300, 4000, 650000]
    assert rows(engine, "receivables_unapplied", "document", "amount") == [
        ("overpaid", -100),
        ("prepaid", -80),
    ]
    assert rows(engine, "receivables_lateness", "customer", "days_late") == [("Cedar", 8)]
    assert rows(engine, "receivables_disputed", "document") == [("said-paid",)]
    assert by_key(engine, "receivables_differences") == {"Birch": (654000, 654500, 500)}
    assert [check.passed for check in shown.checks] == [True, False, False]
    assert "$500.00 more than the invoices and credits explain" in shown.text
    assert "status is not a known one: Storno 30." in shown.text
    assert "no due date is taken to be due when issued, which applies to 1 of them" in shown.text
    assert "due-today" not in shown.text
    assert key_figures(engine, "ar_ageing") == {
        "Current": 3,
        "1 to 30 days": 20,
        "31 to 60 days": 300,
        "61 to 90 days": 4000,
        "Over 90 days": 650_000,
        "Total receivables": 654_323,
        "Overdue receivables": 654_320,
        "DSO, in days": round(rows(engine, "dso", "simple")[0][0], 4),
    }


@pytest.mark.parametrize(("month_days", "countback"), [("actual", "73.2"), ("30", "73.7")])
def test_days_outstanding_simple_and_by_countback(tmp_path, month_days, countback):
    engine = books(
        tmp_path,
        invoices=f"""{INVOICES}
d,Ash,2025-10-10,2026-01-10,92000,USD
j,Ash,2026-01-10,2026-02-10,70000,USD
f,Birch,2026-02-10,2026-03-10,80000,USD
m,Cedar,2026-03-10,2026-04-10,100000,USD
credit,Cedar,2026-03-11,2026-04-10,-500,USD
needs-no-rate,Cedar,2026-03-11,2026-04-10,7,EUR
""",
        settlements=SETTLEMENTS
        + "d,2025-12-20,51000,USD\nd,2026-01-05,41000,USD\nj,2026-03-05,38000,USD\n"
        + "needs-no-rate,2026-03-12,7,EUR\n",
    )

    compute(engine, "ar_ageing", as_of="2026-03-31", against="prior quarter", month_days=month_days)

    now, before = rows(engine, "dso", "day", "balance", "simple", "countback")
    assert (now[1], round(now[2], 1), round(now[3], 1)) == (212000, Decimal("76.3"), Decimal(countback))
    assert before[:2] == (date(2025, 12, 31), 41000)
    drivers = rows(engine, "receivables_drivers", "customer", "days")
    assert drivers[0] == ("Cedar", 36)
    assert round(sum(days for _, days in drivers) - (now[2] - before[2]), 12) == 0


def test_a_bill_is_not_late_on_the_evening_that_it_falls_due(tmp_path):
    engine = books(
        tmp_path,
        "USD",
        bills="""id,supplier_id,issue_date,due_date,total,currency
tonight,Ash,2026-02-25,2026-03-31,100,EUR
next-month,Ash,2026-03-31,2026-04-30,20,USD
later,Ash,2026-03-31,2026-05-01,3,USD
""",
        bill_settlements="bill_id,date,amount,currency\ntonight,2026-03-02,50,EUR\n",
        exchange_rates="date,from_currency,to_currency,rate\n"
        "2026-02-25,EUR,USD,1.2\n2026-03-31,EUR,USD,1.1\n",
        ledger_lines="date,account,account_type,amount,currency\n"
        "2026-03-31,Accounts payable,liability,-83,USD\n",
    )
    engine.time_zone, engine.now = ZoneInfo("America/Chicago"), datetime(2026, 4, 1, 1, tzinfo=UTC)

    outcome = compute(engine, "ap_ageing", age_from="issue_date")

    assert list(by_key(engine, "payables_ageing").values()) == [23, 0, 55, 0, 0]
    assert rows(engine, "payables_totals", "overdue", "due_in_7_days", "due_in_30_days") == [(0, 55, 75)]
    assert key_figures(engine, "ap_ageing").items() >= {"31 to 60 days": 55, "Total payables": 78}.items()
    assert list(by_key(engine, "payables_agreement").values()) == [78, 0, 5, 0, 83]
    assert all(check.passed for check in outcome.checks)


@pytest.mark.parametrize(
    ("invoice", "cause"),
    [
        ("a,Ash,2026-01-05,2026-02-05,9,USD", "shares it with another"),
        ("b,Ash,2026-01-05,2026-02-05,,USD", "blank"),
        ("b,Ash,2026-01-05,2026-02-05,9,EUR", "settled in a currency other than its own"),
    ],
)
def test_what_cannot_be_aged_is_refused(tmp_path, invoice, cause):
    invoices = f"{INVOICES}\na,Ash,2026-01-01,2026-02-01,10,USD\n{invoice}\n"
    engine = books(tmp_path, invoices=invoices, settlements=SETTLEMENTS + "b,2026-02-01,1,USD\n")

    with pytest.raises(Refused, match=cause):
        compute(engine, "ar_ageing", as_of="2026-03-31")


def test_billing_differs_from_the_demos_ledger_by_the_invoice_that_it_lacks(demo):
    engine, company, day = demo.engine(), demo.company, date(2026, 12, 31)
    ledger = (one for entry in company.ledger if entry.day <= day for one in entry.postings)
    receivable = sum(one.amount for one in ledger if one.account.name.startswith("RECEIVABLE"))

    compute(engine, "ar_ageing", source="stripe,stripe_eu", ledger="quickbooks", as_of=str(day))

    lines = by_key(engine, "receivables_agreement")
    assert lines["Ledger"] * 100 == receivable
    assert lines["Not agreed"] * 100 == -company.planted.invoice_not_in_ledger.total


def test_a_day_before_the_first_invoice_is_not_shown_as_zero(tmp_path):
    invoices = f"{INVOICES}\na,Ash,2026-01-01,2026-02-01,10,USD\n"
    engine = books(tmp_path, invoices=invoices, settlements=SETTLEMENTS)

    with pytest.raises(Refused, match="start on 1 January 2026, so there is no data for 31 December 2025"):
        answer(engine, "ar_ageing", source="books", as_of="2025-12-31")


def test_a_ledger_in_one_currency_is_agreed_at_booked_rates_and_only_to_all_the_bills(tmp_path):
    xero = Books()
    xero.pay(xero.bill("2026-03-01", line(60, "469")), "2026-03-02", 15)
    xero.bill("2026-03-01", line(80, "469"), currency="EUR", rate="0.8")

    rates = books(tmp_path, exchange_rates="date,from_currency,to_currency,rate\n2026-06-15,EUR,USD,1.1\n")

    with Bench("xero", XeroStandIn(xero, journals=True), lambda server: server.settings, "UTC") as bench:
        engine = make_engine(tmp_path, Source("xero", bench.connector), rates.sources["books"])
        shown = answer(engine, "ap_ageing", source="xero", currency="USD")
        compute(engine, "ap_ageing", source="xero", report_in="USD")

    assert list(by_key(engine, "payables_agreement").values()) == [45 + 88, 0, 12, 0, 45 + 100]
    assert "stood at $45.00" in shown.text
    assert "does not keep bills in USD apart" in shown.text
    assert [check.passed for check in shown.checks] == [True, True]


def test_a_payment_that_bounced_does_not_count_towards_days_late(tmp_path):
    moves = [("01-31", 100), ("02-03", -100), ("03-02", 100), ("04-05", -100)]
    engine = books(
        tmp_path,
        invoices=f"{INVOICES}\nA,Ash,2026-01-01,2026-01-31,100,USD\n",
        settlements=SETTLEMENTS + "".join(f"A,2026-{day},{amount},USD\n" for day, amount in moves),
    )

    compute(engine, "ar_ageing", as_of="2026-03-31")

    assert rows(engine, "receivables_lateness", "days_late", "paid") == [(30, 100)]


def test_the_demos_payables_are_its_unpaid_bills_and_agree_to_its_ledger(demo):
    engine, company, day = demo.engine(), demo.company, date(2026, 12, 31)
    known = [entry for entry in company.ledger if entry.day <= day]
    paid = {id(bill) for entry in known for bill, _ in entry.clears}
    unpaid = [(one.document, one.total) for one in known if one.kind is Kind.BILL and id(one) not in paid]

    outcome = compute(engine, "ap_ageing", source="quickbooks", as_of=str(day))

    found = rows(engine, "payables_open", "document", "own_amount")
    assert sorted((number, amount * 100) for number, amount in found) == sorted(unpaid)
    assert [check.passed for check in outcome.checks] == [True, True, True]
