from apps.demo.company.money import decimal
from tests.blueprints.fixtures import answer
from tests.blueprints.key_figures import key_figures
from tests.blueprints.reconciling.books import company, rows

HEADING = "id,number,customer_id,customer_name,status,issue_date,due_date,total,tax,currency\n"


def invoices(*lines):
    """Each is its number, customer, status, day of March, total and tax."""
    return HEADING + "".join(
        f"i{n},{number},{name},{name},{status},2024-03-{day:02},2024-04-30,{total},{tax},USD\n"
        for n, (number, name, status, day, total, tax) in enumerate(lines)
    )


def test_documents_are_matched_by_number_and_then_by_customer_with_tax_and_voids_apart(tmp_path):
    billed = invoices(
        ("N1", "Acme", "paid", 4, 120, 20),
        ("N2", "Bolt Ltd", "open", 5, 200, 0),
        ("N3", "Acme", "Cancelled", 6, 300, 0),
        ("N4", "Acme", "Pro forma", 6, 400, 0),
        ("M1", "Acme", "open", 20, 11, 0),
        ("M2", "Dale", "open", 20, 12, 0),
        ("N5", "Acme", "open", 7, 500, 0),
        ("N6", "Acme", "open", 8, 600, 0),
        ("N7", "Acme", "open", 11, 700, 0),
        ("N9", "Acme", "void", 12, 900, 0),
    )
    booked = invoices(
        ("N1", "Acme", "paid", 4, 120, 0),
        ("77", "BOLT LTD.", "open", 6, 200, 0),
        ("N3", "Acme", "open", 6, 300, 0),
        ("78", "Crane", "open", 7, 500, 0),
        ("N6", "Acme", "open", 8, 600, 0),
        ("N6", "Acme", "open", 9, 600, 0),
        ("M1", "Crane", "open", 20, 11, 0),
        ("M2", "Dale Holdings", "open", 20, 12, 0),
        ("N8", "Acme", "open", 11, 700, 0),
        ("N9", "Acme", "void", 12, 0, 0),
    )
    billed += "e1,E1,Acme,Acme,void,2024-03-04,2024-04-30,90,0,EUR\n"
    engine = company(tmp_path, billing={"invoices": billed}, books={"invoices": booked})

    shown = answer(
        engine, "billing_to_ledger", source="billing", ledger="books", period="2024-03", currency="USD"
    )

    assert sorted(rows(engine, "billing_to_ledger_exceptions", "reference", "finding", "difference")) == [
        ("78", "Missing from billing", 500),
        ("M1", "Matched, to be checked", 0),
        ("N3", "Void or nil in billing only", 300),
        ("N5", "Missing from the ledger", -500),
        ("N6", "Repeated in the ledger", 600),
        ("N7", "Matched, to be checked", 0),
    ]
    assert rows(engine, "billing_apart", "matter", "number", "billing", "ledger") == [
        ("Tax differs", "N1", 20, 0),
        ("Void in billing", "N3", 300, None),
        ("Void in both", "N9", 900, 0),
    ]
    assert ("M1", "Acme", "Crane") in rows(
        engine, "billing_to_ledger_settled", "reference", "party", "matched_to"
    )
    assert "2 documents matched by amount and date" in shown.text
    assert key_figures(engine, "billing_to_ledger") == {
        "Unreconciled, USD": 300 + 500 + 500 + 600,
        "Matches to be checked, USD": 11 + 700,
        "Tax differences, USD": 20,
        "Total in billing, USD": 2143,
        "Total in the ledger, USD": 3043,
        "Open exceptions": 4,
    }


def journal(*entries):
    """Each is its document, day of March, amount, and the accounts debited and credited."""
    kinds = {"Debtors": "asset", "Bank": "asset", "Sales": "income", "VAT receivable": "asset"}
    return "document_id,date,account,account_type,amount,currency\n" + "".join(
        f"{id},2024-03-{day:02},{account},{kinds[account]},{signed},USD\n"
        for id, day, amount, debit, credit in entries
        for account, signed in ((debit, amount), (credit, -amount))
    )


BILLED = """\
id,customer_id,issue_date,due_date,total,currency
N1,a,2024-03-04,2024-04-30,100,USD
N2,a,2024-03-04,2024-04-30,200,USD
N3,a,2024-03-05,2024-04-30,300,USD
N4,a,2024-03-06,2024-04-30,400,USD
"""


def test_a_ledger_of_lines_alone_tells_payments_from_reversals_and_second_postings(tmp_path):
    lines = journal(
        ("N1", 4, 100, "Debtors", "Sales"),
        ("N1", 4, 100, "Bank", "Debtors"),
        *[("N2", 4, 200, "Debtors", "Sales")] * 2,
        ("N3", 5, 330, "Debtors", "Sales"),
        ("N3", 7, 330, "Sales", "Debtors"),
        ("N3", 8, 300, "Debtors", "Sales"),
        ("N4", 6, 400, "Debtors", "Sales"),
        ("N4", 9, 400, "Sales", "Debtors"),
        ("J9", 9, 20, "VAT receivable", "Sales"),
    )
    engine = company(tmp_path, books={"invoices": BILLED, "ledger_lines": lines})

    answer(engine, "billing_to_ledger", source="books", ledger="books", period="2024-03")

    assert rows(engine, "billing_to_ledger_bridge", "line", "amount") == [
        ("Total in billing", 1000),
        ("Missing from the ledger", -400),
        ("Repeated in the ledger", 200),
        ("Total in the ledger", 800),
    ]


def test_sides_that_number_their_documents_differently_are_pointed_out(tmp_path):
    lines = journal(("J1", 4, 100, "Debtors", "Sales"))
    engine = company(tmp_path, books={"invoices": BILLED, "ledger_lines": lines})

    shown = answer(engine, "billing_to_ledger", source="books", ledger="books", period="2024-03")

    assert "No reference is written alike on both sides." in shown.text


def test_with_no_documents_a_credit_note_is_told_from_a_payment_by_what_was_debited(tmp_path):
    lines = journal(
        *(("", day, total, "Debtors", "Sales") for day, total in ((4, 100), (4, 200), (5, 300))),
        ("", 20, 100, "Bank", "Debtors"),
        ("", 20, 50, "Sales", "Debtors"),
        ("", 21, 200, "Bank", "Debtors"),
    )
    engine = company(tmp_path, books={"invoices": BILLED, "ledger_lines": lines})

    shown = answer(engine, "billing_to_ledger", source="books", ledger="books", period="2024-03")

    assert rows(engine, "billing_to_ledger_exceptions", "finding", "difference") == [
        ("Missing from the ledger", -400),
        ("Missing from billing", -50),
    ]
    assert "last record in the ledger" not in shown.text


def test_summary_journals_are_compared_by_day(tmp_path):
    days = [("J1", 4, 300), ("J2", 5, 350), ("J3", 6, 350)]
    lines = journal(*((*day, "Bank", "Sales") for day in days))
    engine = company(tmp_path, billing={"invoices": BILLED}, books={"ledger_lines": lines})

    answer(
        engine,
        "billing_to_ledger",
        source="billing",
        ledger="books",
        period="2024-03",
        by="day",
        account="sales",
    )

    assert rows(engine, "billing_to_ledger_summary", "net", "gross", "matched") == [(0, 100, 1)]


def test_the_demo_lacks_one_invoice_and_nothing_else(demo):
    engine, missing = demo.engine(), demo.company.planted.invoice_not_in_ledger

    shown = answer(engine, "billing_to_ledger", source="stripe,stripe_eu", ledger="quickbooks")

    assert rows(engine, "billing_to_ledger_exceptions", "finding", "reference", "effect") == [
        ("Missing from the ledger", missing.number, -decimal(missing.total))
    ]
    assert all(check.passed for check in shown.checks)
