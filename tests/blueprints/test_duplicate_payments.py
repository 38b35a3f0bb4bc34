import pytest

from agent.errors import Refused
from tests.blueprints.files import books, compute, rows
from tests.blueprints.fixtures import answer
from tests.blueprints.key_figures import key_figures


def test_bills_are_ranked_by_their_evidence_and_say_what_was_paid(tmp_path):
    engine = books(
        tmp_path,
        bills="""id,number,supplier_id,issue_date,total,status,currency,due_date
"""
        + "".join(
            f"{id},{bill},USD,2026-06-01\n"
            for id, bill in enumerate(
                [
                    "INV-0042,Ash Ltd,2026-01-05,900,paid",
                    "inv 42,ASH,2026-01-12,900,paid",
                    "7781,Birch,2026-02-01,800,open",
                    "7781-A,Birch,2026-02-15,800,open",
                    "5001,Cedar,2026-02-01,700,paid",
                    "5002,Cedar,2026-02-01,700,open",
                    "D1,Dogwood,2026-02-01,600,paid",
                    *(f"LEASE-9,Landlord,2026-0{month}-01,5000,open" for month in (1, 2, 3)),
                    *(f"W{day},Weekly,2026-03-{day},90,open" for day in (10, 17, 24, 31)),
                    "V1,Voided,2026-03-01,50,open",
                    "V1,Voided,2026-03-01,50,void",
                    *(
                        "R1,Reversed,2026-03-01,40,open",
                        "R1,Reversed,2026-03-02,40,open",
                        "C1,Reversed,2026-03-09,-40,open",
                    ),
                    "INV-0042,Another,2026-01-05,900,open",
                ]
            )
        ),
        bill_settlements="bill_id,date,amount,currency\n"
        + "".join(
            f"{id},2026-04-01,{paid},USD\n" for id, paid in [(0, 900), (1, 900), (4, 700), (6, 600), (6, 600)]
        ),
    )

    shown = answer(engine, "duplicate_payments", source="books")

    assert rows(engine, "duplicates", "strength", "document", "paid", "paid_twice") == [
        ("strong", "inv 42", "Both", 900),
        ("strong", "D1", "Both", 600),
        ("likely", "7781-A", "Neither", None),
        ("possible", "5002", "One", None),
    ]
    assert "$900.00 to recover" in shown.text
    assert shown.checks[0].passed
    assert key_figures(engine, "duplicate_payments") == {
        "Strong or likely duplicates": 2300,
        "Duplicates paid twice": 1500,
        "Possible duplicates": 700,
    }


def test_rent_is_flagged_at_the_bank_only_when_it_is_paid_out_of_turn(tmp_path):
    engine = books(
        tmp_path,
        transactions="""date,amount,currency,description,reference,status
2026-01-01,-5000,USD,LANDLORD,UNIT 9,booked
2026-02-01,-5000,USD,LANDLORD,UNIT 9,booked
2026-03-01,-5000,USD,LANDLORD,UNIT 9,booked
2026-03-01,-5000,USD,LANDLORD,UNIT 9,booked
2026-03-02,-50,USD,CAFE,,pending
2026-03-03,-50,USD,CAFE,,booked
2026-03-03,-70,USD,SHOP,,booked
2026-03-03,-70,USD,SHOP,,booked
2026-03-05,-70,USD,SHOP,,booked
2026-03-06,70,USD,SHOP,,booked
2026-03-06,70,USD,SHOP,,booked
2026-03-07,-1,USD,,,booked
"""
        + "".join(f"2026-03-{day:02},-90,USD,CLEANER,,booked\n" for day in (2, 9, 16, 16, 23, 30))
        + "".join(f"2026-03-{day},-8,USD,THRICE,,booked\n" for day in (10, 12, 14)),
    )

    shown = answer(engine, "duplicate_payments", source="books", period="2026-03")

    assert rows(engine, "duplicates", "strength", "supplier", "paid") == [
        ("likely", "LANDLORD", "Both"),
        ("likely", "CLEANER", "Both"),
        *[("possible", "THRICE", "Both")] * 2,
    ]
    assert "were not searched: 1" in shown.text


def test_a_second_payment_belongs_to_the_period_in_which_it_was_made(tmp_path):
    engine = books(
        tmp_path,
        bills="id,supplier_id,issue_date,due_date,total,currency\n"
        "A1,Ash,2026-02-02,2026-02-20,70,USD\nB1,Birch,2026-03-02,2026-03-20,5,USD\n",
        bill_settlements="bill_id,date,amount,currency\nA1,2026-02-20,70,USD\nA1,2026-03-20,70,USD\n",
    )

    compute(engine, "duplicate_payments", period="2026-03")

    assert rows(engine, "duplicates", "document", "paid_twice") == [("A1", 70)]


def test_a_bill_that_a_ledger_file_has_twice_under_one_id_is_found(tmp_path):
    bill = "2026-01-05,Fees,expense,70,USD,Ash,A-1\n2026-01-05,Travel,expense,30,USD,Ash,A-1\n"
    corrected = "".join(f"2026-01-06,Fees,expense,{amount},USD,Birch,B-1\n" for amount in (9, -9, 9))
    heading = "date,account,account_type,amount,currency,counterparty,document_id\n"
    engine = books(tmp_path, ledger_lines=heading + bill * 2 + corrected)

    compute(engine, "duplicate_payments")

    assert rows(engine, "duplicates", "strength", "document", "amount") == [("strong", "A-1", 100)]
    assert key_figures(engine, "duplicate_payments")["Duplicates paid twice"] is None


def test_a_ledger_that_names_no_supplier_is_not_called_clean(tmp_path):
    engine = books(
        tmp_path, ledger_lines="date,account,account_type,amount,currency\n2026-01-05,Rent,expense,5,USD\n"
    )

    with pytest.raises(Refused, match="no charge that names its supplier"):
        compute(engine, "duplicate_payments")


def test_the_demos_planted_bill_is_the_only_suspect(demo):
    engine, bill = demo.engine(), demo.company.planted.duplicate_bill

    compute(engine, "duplicate_payments", source="quickbooks")

    [(*found, amount)] = rows(engine, "duplicates", "strength", "document", "paid", "amount")
    assert (*found, amount * 100) == ("strong", bill.document, "One", bill.total)
