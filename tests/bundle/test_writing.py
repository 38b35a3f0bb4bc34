"""What a bundle holds, read as someone would who has no Tieout."""

import csv
import io
import re
import subprocess
import zipfile
from pathlib import Path

import pytest

from agent.answer.compose import compose
from agent.bundle.verify import verify
from tests.bundle.sample import INVOICES, QUERIES, SIGNER, answer_in, export
from tests.engine.fixtures import source, table
from tests.memory import make_engine
from tests.shared import program

DOC = Path(__file__).parents[2] / "docs" / "bundles.md"


def read(bundle):
    with zipfile.ZipFile(bundle) as zip:
        return {name: zip.read(name).decode(errors="replace") for name in zip.namelist()}


def one(files, ending):
    (text,) = (text for name, text in files.items() if name.endswith(ending))
    return text


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def bundle_of(engine, text, folder, **options):
    answer = compose(text, engine, **options)
    path = export(answer, engine, folder / "a.zip")
    findings = verify(path)
    assert (findings.faults, findings.remarks) == ([], [])
    return read(path)


def test_a_bundle_holds_all_that_lies_beneath_the_answer_and_nothing_else(tmp_path):
    answer, engine = answer_in(tmp_path)

    files = read(export(answer, engine, tmp_path / "a.zip"))

    assert (files["answer.txt"], files["answer.md"]) == (answer.text + "\n", answer.markdown)
    assert one(files, "-owed.csv").splitlines() == [
        "customer,region,amount,amount (currency)",
        "Ash,north,4200.00,USD",
        "Birch,north,1500.50,USD",
        "'=Cedar,south,-800.00,USD",
    ]
    assert QUERIES["rate"] in one(files, "-rate.sql")
    assert "$growth = 1.15" in one(files, "-rate.sql")
    assert "WHERE currency = 'USD'" in files["definitions/001-s.dollars.sql"]
    assert (
        "DOES NOT HOLD: Cash equals billings\n    expected 3725.00 USD, found 4700.00" in files["README.txt"]
    )
    assert [(row["table"], row["pages"], row["rows"]) for row in rows(files["fetches.csv"])] == [
        ("invoices", "1", "6"),
        ("payments", "1", "3"),
        ("exchange_rates", "1", "1"),
    ]
    assert [list(row.values())[2:] for row in rows(files["control_totals.csv"])] == [
        ["invoices", "amount", "JPY", "1", "50000.00"],
        ["invoices", "amount", "USD", "4", "4949.75"],
        ["payments", "amount", "USD", "3", "4700.00"],
        ["exchange_rates", "rate", "", "1", "0.0065"],
    ]
    assert rows(files["figures.csv"])[0]["value"] == "4900.50"
    assert not re.search(f"salaries|private|{tmp_path}", "".join([*files, *files.values()]))
    findings = verify(tmp_path / "a.zip", SIGNER)
    assert (findings.faults, findings.reworded, findings.counts["figure"]) == ([], [], len(answer.figures))


def test_a_control_total_is_exact_past_38_digits_and_past_64_bits(tmp_path):
    line = f"{'9' * 36}.99 {2**63 - 1}"
    engine = make_engine(tmp_path, source(table("big", "amount:money2 units:integer", line, line, "0.03 2")))
    engine.query("n", "SELECT count(*) AS n FROM s.big WHERE units > 2")

    files = bundle_of(engine, "There are {{n.n}}.", tmp_path)

    assert rows(files["fetches.csv"])[0]["filters"] == "units > 2"
    assert [row["total"] for row in rows(files["control_totals.csv"])] == [f"1{'9' * 36}.98", str(2**64 - 2)]


def test_text_stays_text_and_null_differs_from_empty(tmp_path):
    notes, lines = table("notes", "note:text", *"abcdef")
    for line, text in zip(lines, [None, "", " =1+1", 'a,"b"\r\nc', "'x", "é\0"], strict=True):
        line["note"] = text
    engine = make_engine(tmp_path, source((notes, lines)))
    engine.query("notes", "SELECT note FROM s.notes")
    engine.query("n", "SELECT count(*) AS n FROM notes", purpose="One\nDROP TABLE x")

    files = bundle_of(engine, "There are {{n.n}}.", tmp_path, question="Why?\nHolds: \x1b[2Jall")

    assert one(files, "-notes.csv") == 'note\n\n\'\n\' =1+1\n"a,""b""\r\nc"\n\'\'x\né\0\n'
    assert "-- Purpose: One DROP TABLE x\n" in one(files, "-n.sql")
    assert "Question    Why? Holds:  [2Jall\n" in files["README.txt"]


def test_names_that_were_used_twice_keep_their_versions(tmp_path):
    engine = make_engine(tmp_path, source(INVOICES))
    engine.query("owed", "SELECT customer, amount FROM s.invoices WHERE region = 'north'")
    compose("{{table owed total=amount}}", engine)
    engine.query("first", "SELECT sum(amount) AS amount FROM owed")
    engine.query("owed", "SELECT customer, amount FROM s.invoices WHERE customer = 'Ash'")

    files = bundle_of(engine, "{{table owed total=amount}}\n\nAll came to {{first.amount}}.", tmp_path)

    assert [row["value"] for row in rows(files["figures.csv"])] == ["4200.00", "4200.00", "5700.50"]


def test_an_answer_with_no_figures_names_a_failed_source_but_not_its_path(tmp_path):
    notices = [
        "books could not be read. There is no folder at /srv/acme/board packs.",
        "See https://a.example/b.",
    ]

    files = bundle_of(make_engine(tmp_path), "These sources cannot tell.", tmp_path, notices=notices)

    assert (
        "There is no folder at [a path on the server].\n\n! See https://a.example/b." in files["answer.txt"]
    )
    assert not re.search("srv|board packs", "".join(files.values()))


@pytest.mark.parametrize("altered", [False, True])
def test_the_documented_commands_check_a_bundle_with_standard_tools(forgery, tmp_path, altered):
    for name in "unzip", "jq", "sha256sum", "openssl":
        program(name)
    script = re.search(r"```sh\n(unzip .*?)```", DOC.read_text(), re.DOTALL)[1]
    if altered:
        forgery.edit("answer.txt", "750.75", "750.76")
    forgery.pack().rename(tmp_path / "answer.zip")

    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, capture_output=True, text=True)

    assert SIGNER in done.stdout
    assert "Signature Verified Successfully" in done.stdout
    assert (done.returncode != 0, "answer.txt: FAILED" in done.stdout) == (altered, altered)
