"""The command line's contract: its JSON, its exit statuses and what goes to standard error."""

import json
import re
import shutil
import signal
import socket
import threading
from unittest.mock import ANY

import openpyxl
import pytest

from agent.bundle.verify import verify
from connectors.core.wire import TIMEOUT
from tests.apps.site.books import ANSWER, PERIODS, QUERY, TOTAL, add_books
from tests.servers.messages import Error, MessagesServer
from tests.servers.stores import eventually


@pytest.fixture
def tieout(tieout):
    add_books(tieout)
    return tieout


def test_connectors_and_inspect_describe_what_can_be_read(new_tieout):
    (new_tieout.folder / "Q1 Sales.csv").write_text("Day,Net Amount\n2024-01-05,10.10\n")

    connectors = {each.pop("name"): each for each in new_tieout.json("connectors")}
    report = new_tieout.json("inspect", "Q1 Sales.csv")

    assert connectors["folder"] == {"kind": "drive", "tables": ["files"]}
    assert connectors["ecb"] == {"kind": "rates", "tables": ["exchange_rates"]}
    assert connectors["stripe"]["kind"] == "billing"
    assert "invoices" in connectors["stripe"]["tables"]
    columns = [
        {"name": "day", "header": "Day", "type": "date"},
        {"name": "net_amount", "header": "Net Amount", "type": "decimal"},
    ]
    assert report["tables"] == [
        {"name": "q1_sales", "sheet": None, "rows": 1, "columns": columns, "skipped": [], "questions": []}
    ]
    assert "absent.csv" in new_tieout("inspect", "absent.csv", status=1).stderr


def test_a_query_gives_exact_strings_and_is_no_run(tieout):
    sql = """
        SELECT customer, sum(amount) AS total, count(*) AS n, max(day) AS day, NULL AS blank,
            count(*) > 1 AS many
        FROM books.sales GROUP BY customer ORDER BY customer
    """

    assert tieout.json("query", sql) == {
        "columns": ["customer", "total", "n", "day", "blank", "many"],
        "rows": [
            ["Ash", "10.05", "2", "2024-02-07", None, True],
            ["Birch", "20.25", "1", "2024-02-06", None, False],
        ],
        "warnings": [],
    }
    refusal = tieout("query", "DROP TABLE books.sales", "--json", status=1)
    assert (refusal.stdout, "SELECT" in refusal.stderr) == ("", True)
    assert tieout.json("runs") == []


def test_a_source_cannot_write_control_characters_or_lines_to_the_terminal(tieout):
    (tieout.folder / "books" / "notes.csv").write_text('id,note\n1,"a\x1b[2J\u202eb\nfake"\n')

    shown = tieout("query", "SELECT note FROM books.notes").stdout

    assert shown.splitlines()[2:] == [r"a\x1b[2J\u202eb\nfake", "(1 row)"]


def test_an_answer_is_traced_and_exported_after_its_source_and_secret_are_gone(tieout):
    with MessagesServer([Error(529), QUERY, ANSWER]) as model:
        answer = tieout.json("ask", "What were sales?", **model.environment)
    shutil.rmtree(tieout.folder / "books")
    (tieout.home / "secret.key").unlink()

    figure = {"id": ANY, "value": TOTAL, "display": "$30.30", "currency": "USD", "warnings": []}
    assert answer == {
        "run": ANY,
        "status": "answered",
        "text": ANY,
        "figures": [figure | {"result": "total", "row": 1, "column": "amount"}],
        "results": {"total": {"columns": ["amount"], "rows": [[TOTAL]]}},
        "checks": [],
    }
    assert "Sales came to $30.30." in answer["text"]
    run, figure_id = answer["run"], answer["figures"][0]["id"]
    assert tieout.json("runs") == [{"run": run, "status": "answered", "question": "What were sales?"}]

    trace = tieout.json("trace", run, figure_id)
    assert trace == {
        "value": TOTAL,
        "formula": ANY,
        "sql": ANY,
        "inputs": [],
        "record_count": 3,
        "records": ANY,
        "working": [],
        "made_by": [{"kind": "model", "name": None, "version": None}],
        "filters": [],
        "searched": [{"source": "books", "table": "sales", "rows": 3}],
    }
    assert "sum(" in trace["formula"].lower()
    assert trace["records"][2] == {
        "source": "books",
        "table": "sales",
        "record": "sales.csv:4",
        "link": None,
        "values": {"customer": "Ash", "day": "2024-02-07", "amount": "-0.05", "currency": "USD"},
    }
    assert "no figure 'f99'" in tieout("trace", run, "f99", status=1).stderr

    assert ".xlsx" in tieout("export", run, "--to", "answer.docx", status=1).stderr
    tieout("export", run, "--to", "answer.xlsx")
    book = openpyxl.load_workbook(tieout.folder / "answer.xlsx")
    assert "sales.csv:4" in {cell for sheet in book for row in sheet.values for cell in row}


def test_a_mapped_file_feeds_a_blueprint_with_no_model(tieout):
    refusal = tieout("ask", "Why did MRR change?", "--json", status=1).stderr
    assert "ANTHROPIC_API_KEY" in refusal
    assert "mrr_bridge" in refusal

    tieout("source", "map", "books", "subscription_periods", PERIODS)
    shown = tieout("ask", "--blueprint", "mrr_bridge", "--param", "source=books", "month=2024-02").stdout

    assert "$30.35" in shown
    assert "No model was used." in shown
    trace = shown.rpartition("To open one: tieout ")[2].split()
    assert "source record" in tieout(*trace).stdout

    signer = re.search(r"Signer: (\w+)", tieout("export", trace[1], "--to", "mrr.zip").stdout)[1]
    assert verify(tieout.folder / "mrr.zip", signer).faults == []


def test_a_failed_run_is_still_printed_with_what_it_computed(tieout):
    with MessagesServer([QUERY]) as model:
        failed = tieout(
            "ask", "What were sales?", "--json", status=1, TIEOUT_MAX_STEPS="1", **model.environment
        )

    results = {"total": {"columns": ["amount"], "rows": [[TOTAL]]}}
    nothing = {"text": "", "figures": [], "checks": []}
    assert json.loads(failed.stdout) == {"run": ANY, "status": "failed", "results": results} | nothing
    assert "TIEOUT_MAX_STEPS" in failed.stderr


def test_ctrl_c_does_not_wait_for_a_silent_source(new_tieout):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        new_tieout("source", "add", "ecb", "ecb", f"base_url=http://127.0.0.1:{silent.getsockname()[1]}")
        querying = new_tieout.start("query", "SELECT * FROM ecb.exchange_rates WHERE date = '2024-03-01'")
        with silent.accept()[0]:
            querying.popen.send_signal(signal.SIGINT)
            # Sooner than the request's own time limit.
            assert querying.popen.wait(TIMEOUT.read * 0.8) == 1

    assert querying.stderr == "Interrupted.\n"


def test_ctrl_c_still_prints_the_run(new_tieout):
    released = threading.Event()
    with MessagesServer(lambda request: released.wait(60) and Error(529)) as model:
        asking = new_tieout.start("ask", "Why?", "--json", **model.environment)
        eventually(lambda: model.requests)
        asking.stop(signal.SIGINT, status=1)
        released.set()

    assert json.loads(asking.stdout)["status"] == "queued"
    assert asking.stderr.startswith("Interrupted. The run is saved, and `tieout resume ")
