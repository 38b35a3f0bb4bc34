"""Each thing that was altered is named, whether or not the hashes and the signature were made to fit."""

import zipfile
from decimal import Decimal

import pyarrow as pa
import pytest

from agent.bundle.verify import verify
from tests.bundle.sample import KEY, SIGNER

VOID = "includes 1 record(s) that are void"


def with_amount(records, row, amount):
    amounts = records["amount"].to_pylist()
    amounts[row] = Decimal(amount)
    field = records.schema.field("amount")
    return records.set_column(records.column_names.index("amount"), field, pa.array(amounts, field.type))


def test_only_the_signer_tells_a_bundle_that_was_signed_again(forgery):
    assert forgery.faults(signer=":".join(SIGNER.upper())) == ""
    assert forgery.sign().faults() == ""
    assert f"and not {SIGNER}" in forgery.faults(signer=SIGNER)
    for malformed in "", SIGNER[:16]:
        assert "64 hexadecimal digits" in forgery.faults(signer=malformed)


def test_every_altered_file_is_named(forgery):
    signed = forgery.files.keys() - {"manifest.json", "manifest.sig"}
    forgery.files |= {name: forgery.files[name] + b" " for name in signed}

    faults = forgery.faults()

    assert [name for name in signed if f"{name} was altered: its SHA-256" not in faults] == []


def test_every_readable_copy_is_verified_though_it_was_signed_again(forgery):
    readable = [name for name in forgery.files if name.endswith((".txt", ".md", ".csv", ".sql"))]
    forgery.files |= {name: forgery.files[name] + b"Approved.\n" for name in readable}

    faults = forgery.sign(KEY).faults(signer=SIGNER).splitlines()

    assert sorted(fault.split()[0] for fault in faults) == sorted(readable)
    assert len(readable) == 10


def test_a_manifest_that_was_made_to_fit_breaks_the_signature(forgery):
    signature = forgery.files["manifest.sig"]
    forgery.contents["workspace"] = "Rival"
    forgery.restate().sign(KEY).files["manifest.sig"] = signature

    assert forgery.faults().startswith("The signature does not hold")


def test_an_altered_record_names_its_file_its_total_and_each_figure_that_it_moves(forgery):
    forgery.set_records("s.invoices", with_amount(forgery.records("s.invoices"), 2, "-700.00"))

    faults = forgery.restate().sign().faults()

    assert (
        f"{forgery.evidence('s.invoices')} (s.invoices) adds up to 5049.75 over 4 values in amount USD"
        in faults
    )
    assert 'results/001-owed.csv is not what its SQL gives from the evidence: row 1 has "-800.00"' in faults
    assert "f1 (net[1].expected) is stated as -750.75 USD, and recomputes as -650.75 USD" in faults
    assert 'The check "The largest is the whole" states expected as "-750.75 USD"' in faults
    assert "f2" not in faults.replace(forgery.evidence("s.invoices"), "")


def test_a_record_that_no_figure_uses_cannot_go_missing(forgery):
    name, original = forgery.evidence("s.invoices"), forgery.files["bundle.json"]
    forgery.set_records("s.invoices", forgery.records("s.invoices").slice(0, 5))
    forgery.files[name] = forgery.files.pop(forgery.evidence("s.invoices"))
    assert forgery.files["bundle.json"] == original

    faults = forgery.sign().faults()

    assert f"{name} (s.invoices) is not the file that was fetched" in faults
    assert "has 5 rows, and its fetch states 6" in faults
    assert "adds up to nothing in amount JPY" in faults


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("region = 'south'", "region = 'north'", "f2 (owed[2].amount) is stated as 49.25 USD"),
        ("49.25", "94.25", "f2 (owed[2].amount) is stated as 94.25 USD, and recomputes as 49.25 USD"),
        ("$49.25", "$94.25", 'f2 (owed[2].amount) is shown as "$94.25"'),
        ("$49.25", "€49.25", 'f2 (owed[2].amount) is shown as "€49.25"'),
        ("−$750.75", "$750.75", 'f1 (net[1].expected) is shown as "$750.75"'),
        ('"currency": "USD"', '"currency": "CAD"', "is stated as 49.25 CAD"),
        ('"row": 2', '"row": 7', "f2 (owed[7].amount) names a cell that its result does not have"),
        ("owed[2].amount", "net.found", "f2 (owed[2].amount) is not what answer.md refers to there"),
        (" owes {{owed[2].amount}}", "", "f2 (owed[2].amount) is not in answer.md"),
        ("Dogwood owes", "Elm owes", "answer.txt is not what answer.md renders as"),
        ('"row_count": 2', '"row_count": 3', "001-owed.sql states 3 rows, and gives 2"),
        ('"passed": false', '"passed": true', "is said to hold, and does not"),
        ('"total": "4949.75"', '"total": "4949.76"', "its control total is 4949.76"),
    ],
)
def test_no_signature_and_no_claim_of_another_release_excuses_a_changed_fact(forgery, old, new, named):
    forgery.reword(old, new)

    assert named in forgery.restate().sign(KEY, written_by="tieout 0.0.1").faults(signer=SIGNER)


def test_a_dropped_warning_is_named(forgery):
    [warning] = [note for note in forgery.answer["notes"] if VOID in note]
    forgery.reword(f'["{warning}"]', "[]")
    forgery.answer["notes"].remove(warning)
    forgery.answer["text"] = forgery.answer["text"].replace(f"{warning}\n", "")

    faults = forgery.restate().sign(written_by="tieout 0.0.1").faults()

    for place in "results/002-net.sql", "f1 (net[1].expected)", "answer.txt":
        assert f'{place} leaves out "{warning}"' in faults


def test_a_dropped_notice_a_changed_note_and_a_changed_unit_are_named(forgery):
    forgery.reword("Not agreed to an independent total.", "Agreed to the bank.")
    forgery.answer["text"] = forgery.answer["text"].partition("\n\n")[2]
    forgery.answer["notices"] = []
    forgery.answer["figures"][1]["unit"] = "count"
    forgery.result("owed")["columns"][0]["unit"] = "label"

    faults = forgery.restate().sign(written_by="tieout 0.0.1").faults()

    assert 'answer.txt says "Agreed to the bank.", which does not follow' in faults
    assert 'answer.txt leaves out "A check did not hold' in faults
    assert "f2 (owed[2].amount) has the unit count in place of money" in faults
    assert "001-owed.sql gives customer the type and unit (text, label)" in faults


def test_a_figure_that_was_turned_into_typed_text_is_pointed_out(forgery):
    forgery.reword("{{owed[2].amount}}", "$49.25")
    forgery.answer["figures"].pop()

    findings = verify(forgery.restate().sign().pack())

    assert any("'$49.25' is typed" in remark for remark in findings.remarks)


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_added_missing_renamed_and_repeated_files_are_named(forgery):
    forgery.files["results/001-owing.csv"] = forgery.files.pop("results/001-owed.csv")
    evidence = forgery.evidence("s.invoices")
    del forgery.files[evidence]
    twice = ("answer.txt", forgery.files["answer.txt"])

    for faults in forgery.faults(twice, ("extra/", b"")), forgery.sign().faults(twice, ("extra/", b"")):
        assert "results/001-owing.csv was added" in faults
        assert "results/001-owed.csv is missing" in faults
        assert f"{evidence} is missing" in faults
        assert "answer.txt is in the zip 2 times" in faults
        assert "extra/ is a folder that was added" in faults
        assert "f1 (net[1].expected) cannot be computed again" in faults


@pytest.mark.parametrize("top", ["", "Q1 audit (final)/"])
def test_a_bundle_verifies_after_it_is_unzipped_and_zipped_again(forgery, top):
    forgery.files = {top + name: data for name, data in reversed(forgery.files.items())}
    folders = [(name, b"") for name in (top, f"{top}results/", f"{top}evidence/") if name]

    assert forgery.faults(*folders, signer=SIGNER) == ""


def test_a_comment_on_the_zip_is_a_fault(forgery):
    with zipfile.ZipFile(forgery.pack(), "a") as zip:
        zip.comment = b"Audited."

    assert verify(forgery.path).faults == ["The zip has a comment, which nothing signs."]
