from collections import Counter
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from random import Random

import pytest

from agent.errors import Refused
from apps.demo.company.accounts import Account
from tests.blueprints.files import books, compute, rows
from tests.blueprints.fixtures import answer, by_key
from tests.blueprints.key_figures import key_figures
from tests.blueprints.ledgers import BARE

LINES = "invoice_id,issue_date,net_amount,currency,period_start_at,period_end_at\n"
NOON = "noon,2023-06-15,120,USD,2023-06-15 12:00:00,2023-10-13 12:00:00\n"
THIRDS = "thirds,2023-06-01,100,USD,2023-06-01 00:00:00,2023-09-01 00:00:00\n"


def earned(engine):
    found = {}
    for id, amount in rows(engine, "deferred_schedule", "invoice_id", "amount"):
        found.setdefault(id, []).append(amount)
    return found


def test_lines_are_earned_by_the_day_and_what_is_earned_before_billing_is_an_asset(tmp_path):
    engine = books(
        tmp_path,
        invoice_lines=f"""{LINES}\
month,2023-01-15,31,USD,2023-01-15,2023-02-15
year,2023-01-01,365,USD,2023-01-01,2024-01-01
long,2023-01-01,730,USD,2023-01-01,2024-12-31
setup,2023-01-10,50,USD,,
arrears,2023-02-02,62,USD,2023-01-01,2023-02-01
early,2023-01-29,28,USD,2023-02-01,2023-03-01
""",
        credit_notes="invoice_id,issue_date,total,currency\nyear,2023-01-20,36.50,USD\n",
        ledger_lines=f"{BARE}\n2023-01-31,Unearned revenue,liability,-1075,USD\n",
    )

    shown = answer(engine, "deferred_revenue", source="books", period="2023-01", ledger="books")

    assert (earned(engine)["month"], earned(engine)["year"][:3]) == ([17, 14], [31, 28, 31])
    assert by_key(engine, "deferred_roll") == {
        "opening": 0,
        "billings": 31 + 365 + 730 + 50 + 28,
        "credits": Decimal("-36.50"),
        "revenue": -(17 + 31 + 31 + 50 + 62 - Decimal("3.10")),
        "unbilled": 62,
        "fx": 0,
        "closing": 14 + 334 + 699 + 28 - Decimal("33.40"),
    }
    assert rows(engine, "deferred_closing", "long_term", "unbilled") == [(334, 62)]
    assert rows(engine, "deferred_cutoff", "invoice_id", "finding", "other_period") == [
        ("arrears", "billed after service began", 62),
        ("early", "billed before service began", 28),
    ]
    assert [check.passed for check in shown.checks] == [True, True]
    assert "agrees to the ledger but for $33.40 of credit notes for service still to come" in shown.text
    assert key_figures(engine, "deferred_revenue", ("DATE '2023-01-01'", "DATE '2023-01-31'")) == {
        "Deferred revenue": Decimal("1041.60"),
        "Deferred beyond twelve months": 334,
        "Earned and not yet billed": 62,
        "Billings": 1204,
        "Credits": Decimal("36.50"),
        "Revenue earned": Decimal("187.90"),
    }


def test_a_ledger_is_held_to_the_way_with_credit_notes_that_was_asked_for(tmp_path):
    engine = books(
        tmp_path,
        invoice_lines=f"""invoice_status,{LINES}\
paid,1,2023-01-01,36500,JPY,2023-01-01,2024-01-01
paid,1,2023-01-01,73000,JPY,2023-01-01,2024-01-01
VOIDED,2,2023-01-01,900,JPY,2023-01-01,2024-01-01
""",
        credit_notes="invoice_id,issue_date,total,currency,reason\n"
        "1,2023-01-20,10950,JPY,\n1,2023-01-25,5000,JPY,write_off\n",
        ledger_lines=f"{BARE}\n2023-01-31,Deferred revenue,liability,-100200,JPY\n",
    )

    shown = answer(
        engine, "deferred_revenue", source="books", period="2023-01", ledger="books", credits="spread"
    )

    # 334 days are left, at 300 a day, of which a tenth was credited.
    assert by_key(engine, "deferred_roll")["closing"] == 334 * 270
    assert [check.passed for check in shown.checks] == [True, False]
    assert "That is the ¥10,020 of credit notes" in shown.text and "¥90,180.00" not in shown.text
    assert not any(figure.warnings for figure in shown.figures)


def test_credit_notes_with_their_signs_the_other_way_round_are_refused(tmp_path):
    notes = "invoice_id,issue_date,total,currency\nthirds,2023-06-20,-10,USD\n"

    with pytest.raises(Refused, match="all negative"):
        compute(
            books(tmp_path, invoice_lines=LINES + THIRDS, credit_notes=notes),
            "deferred_revenue",
            period="2023-06",
        )


@pytest.mark.parametrize(("method", "june"), [("day", "16"), ("exact_time", "15.50"), ("even_months", "30")])
def test_the_method_decides_a_months_share_and_the_last_month_takes_the_remainder(tmp_path, method, june):
    engine = books(tmp_path, invoice_lines=LINES + NOON + THIRDS)

    compute(engine, "deferred_revenue", period="2023-06", method=method)

    assert (earned(engine)["noon"][0], sum(earned(engine)["noon"])) == (Decimal(june), 120)
    thirds = ["33.33", "33.33", "33.34"] if method == "even_months" else ["32.61", "33.70", "33.69"]
    assert earned(engine)["thirds"] == [*map(Decimal, thirds)]


def test_a_credit_for_unused_time_lowers_only_that_time_and_one_that_voids_is_not_counted(tmp_path):
    engine = books(
        tmp_path,
        invoice_lines=f"""invoice_status,{LINES}\
paid,1,2023-01-01,365,USD,2023-01-01,2024-01-01
void,2,2023-07-01,900,USD,2023-07-01,2023-08-01
""",
        credit_note_lines=f"""{LINES}\
1,2023-07-11,174,USD,2023-07-11,2024-01-01
2,2023-07-02,900,USD,2023-07-01,2023-08-01
""",
    )

    compute(engine, "deferred_revenue", period="2023-07")

    moved = {movement: amount for movement, amount in by_key(engine, "deferred_roll").items() if amount}
    assert moved == {"opening": 184, "credits": -174, "revenue": -10}


def test_random_lines_roll_forward_in_two_currencies_with_no_plug(tmp_path):
    random, first, lines = Random(11), date(2023, 1, 1), []
    for _ in range(200):
        issued = first + timedelta(random.randrange(270))
        start, days = issued + timedelta(random.randint(-40, 20)), random.choice([0, 7, 30, 91, 365, 800])
        # Whole units a day leave nothing to round.
        lines.append((issued, start, days, random.randint(-2, 9), random.choice(["USD", "EUR"])))
    text = "".join(
        f"{n},{issued},{daily * (days or 1)},{code},{start},{start + timedelta(days)}\n"
        for n, (issued, start, days, daily, code) in enumerate(lines)
    )
    rates = "".join(f"2023-{m:02}-01,2023-{m + 1:02}-01,EUR,USD,1.{m:02}\n" for m in range(1, 12))
    rates = f"date,end_date,from_currency,to_currency,rate\n{rates}"
    engine = books(tmp_path, "USD", invoice_lines=LINES + text, exchange_rates=rates)

    outcome = compute(engine, "deferred_revenue", period="Q2 2023")

    def deferred(day):
        left = Counter()
        for issued, start, days, daily, code in lines:
            left[code] += daily * min(max(days - (day - start).days - 1, 0), days) * (issued <= day)
        return left["USD"] + left["EUR"] * Fraction(100 + day.month, 100)

    roll = by_key(engine, "deferred_roll")
    assert (roll["opening"], roll["closing"]) == (deferred(date(2023, 3, 31)), deferred(date(2023, 6, 30)))
    assert roll["fx"] and roll["unbilled"] and outcome.checks[0].passed
    columns = ("opening", "billings", "credits", "revenue", "unbilled", "fx", "closing")
    assert [sum(month[:-1]) - month[-1] for month in rows(engine, "deferred_by_month", *columns)] == [0, 0, 0]


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("a,2023-06-01,10,USD,2023-06-01,2023-06-01", "No line .* has a service period"),
        (
            "a,2023-06-01,10,USD,2023-06-01,2023-07-01\nb,2023-06-01,1,USD,2023-06-09,2023-06-02",
            "ends before",
        ),
        ("a,2024-06-01,10,USD,2024-06-01,2024-07-01", "no figures for June 2023"),
        ("a,2023-06-01,10,USD,2023-06-01,2999-01-01", "over 40 years"),
    ],
)
def test_lines_that_cannot_be_spread_are_refused(tmp_path, line, why):
    with pytest.raises(Refused, match=why):
        compute(books(tmp_path, invoice_lines=f"{LINES}{line}\n"), "deferred_revenue", period="2023-06")


def test_the_demos_invoices_give_the_balance_in_its_books(demo):
    engine, company = demo.engine(), demo.company
    held = -sum(
        posting.amount
        for entry in company.ledger
        for posting in entry.postings
        if posting.account is Account.DEFERRED and entry.day < company.timeline.this_month
    )

    outcome = compute(
        engine, "deferred_revenue", source="stripe,stripe_eu", ledger="quickbooks", report_in="EUR"
    )

    [(found,)] = rows(engine, "deferred_agreement_but_credits", "found")
    assert abs(Fraction(found) - Fraction(held, 100)) < 1
    assert all(check.passed for check in outcome.checks)
