"""The `tieout` command. Each subcommand's code is imported only when it runs, so that help is instant."""

import argparse
import atexit
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from agent.errors import Refused
from apps.site import startup
from apps.site.commands.output import tell
from apps.site.stopping import stopping
from connectors.core.errors import SourceError

_FRESH = "ask the sources again, in place of reusing what was read lately"


def main(arguments: Sequence[str] | None = None) -> int:
    startup.economise()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    options, unknown = _parser().parse_known_args(arguments)
    if unknown:
        # Only the first, and not its value, which may be a key.
        options.parser.error(f"unrecognized argument: {unknown[0].partition('=')[0][:20]}")
    if options.command == "runs.ask" and options.parameters and options.blueprint is None:
        options.parser.error("--param goes with --blueprint")
    if options.command == "runs.ask" and options.follow is not None and options.blueprint is not None:
        options.parser.error("--follow goes with a question")
    if options.command == "conventions.settings" and options.values and options.restore is not None:
        options.parser.error("--restore goes with no key=value")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    status = 1
    try:
        status = _run(options)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again as it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (KeyboardInterrupt, Exception) as error:
        tell(_explain(error))
    _leave_stragglers(status)
    return status


def _leave_stragglers(status: int) -> None:
    """A fetch that was called off can wait minutes on a silent source, and Python would wait with it."""
    others = [one for one in threading.enumerate() if not one.daemon and one is not threading.main_thread()]
    for thread in others:
        thread.join(0.2)
    if any(thread.is_alive() for thread in others):
        sys.stdout.flush()
        atexit._run_exitfuncs()  # they remove its scratch folder
        os._exit(status)


def _run(options: argparse.Namespace) -> int:
    module, _, function = options.command.partition(".")
    startup.quieten()
    if module not in ("standalone", "verify", "exam"):
        startup.start(log_to_file=module != "serve")
    status: int | None = getattr(import_module(f"apps.site.commands.{module}"), function)(options)
    sys.stdout.flush()
    return status or 0


def _interrupt(number: int, frame: object) -> None:
    stopping.set()
    raise KeyboardInterrupt


def _explain(error: BaseException) -> str:
    if isinstance(error, Refused | SourceError):
        return str(error)
    if stopping.is_set():
        return "Interrupted."
    logging.getLogger(__name__).error("The command failed.", exc_info=error)
    cause = str(error).strip().partition("\n")[0]
    return f"Tieout could not go on: {type(error).__name__}: {cause} {startup.log_hint()}".strip()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tieout",
        description="Answers finance questions with exact numbers that open down to their source records.",
        epilog="Data is kept in TIEOUT_HOME (~/.tieout). A typed question needs ANTHROPIC_API_KEY.",
        allow_abbrev=False,
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    serve = _command(commands, "serve", "serve.serve", "run the web app, worker and scheduler", json=False)
    serve.add_argument("--demo", action="store_true", help="offer a fictional company to try")
    serve.add_argument("--port", type=_port, default=8000, metavar="N", help="on 127.0.0.1 (default 8000)")

    _command(commands, "connectors", "standalone.connectors", "list the kinds of system that can be read")

    _command(commands, "blueprints", "blueprints.blueprints", "list the blueprints and their parameters")

    source = commands.add_parser(
        "source", help="add, test or map a source, or say how a file is read", allow_abbrev=False
    )
    actions = source.add_subparsers(title="actions", metavar="ACTION", required=True)
    add = _command(actions, "add", "sources.add", "connect a folder or a system", json=False)
    add.add_argument("name", metavar="NAME", help="what SQL calls it, as in NAME.table")
    add.add_argument("connector", metavar="CONNECTOR", help="one of those that `tieout connectors` lists")
    add.add_argument(
        "settings",
        metavar="key=value",
        nargs="*",
        default={},
        action=_Pairs,
        help="folder: path=DIR; stripe: api_key=KEY; any: freshness=SECONDS",
    )
    test = _command(actions, "test", "sources.test", "try a source's credentials", json=False)
    test.add_argument("name", metavar="NAME")
    map_ = _command(actions, "map", "sources.map_table", "let files fill a standard table", json=False)
    map_.add_argument("name", metavar="NAME", help="the source that gains the table")
    map_.add_argument("table", metavar="STANDARD_TABLE", help="such as subscription_periods or ledger_lines")
    map_.add_argument("sql", metavar="SQL", help="a SELECT that names files as source.table")

    choose = _command(actions, "choose", "sources.choose", "say how a file is to be read", json=False)
    choose.add_argument("name", metavar="NAME", help="the source that holds the file")
    choose.add_argument("table", metavar="TABLE", help="the file's table")
    choose.add_argument("column", metavar="COLUMN", help="a column's name, or the number of a line")
    choose.add_argument(
        "choices",
        metavar="key=value",
        nargs="+",
        default={},
        action=_Pairs,
        help="a column: date_order, decimal_mark, credits, holds, currency, scale; a line: role. "
        "With no value, the choice is forgotten",
    )

    _add_settings(commands)

    _command(commands, "rotate-key", "keys.rotate_key", "encrypt stored secrets under a new key", json=False)

    inspect = _command(commands, "inspect", "standalone.inspect", "show how a file is read")
    inspect.add_argument("file", metavar="FILE", type=Path)

    query = _command(commands, "query", "query.query", "run one SELECT over the sources")
    query.add_argument("sql", metavar="SQL", help="in DuckDB's dialect, naming tables as source.table")
    query.add_argument("--fresh", action="store_true", help=_FRESH)

    ask = _command(commands, "ask", "runs.ask", "answer a question, or run a blueprint")
    what = ask.add_mutually_exclusive_group(required=True)
    what.add_argument("question", metavar="QUESTION", nargs="?")
    what.add_argument("--blueprint", metavar="NAME", help="a finance method that needs no model")
    ask.add_argument(
        "--param",
        dest="parameters",
        metavar="key=value",
        nargs="+",
        default={},
        action=_Pairs,
        help="the blueprint's parameters",
    )
    ask.add_argument("--follow", metavar="RUN", help="continue that run's thread, with its results")
    ask.add_argument("--fresh", action="store_true", help=_FRESH)

    resume = _command(commands, "resume", "runs.resume", "carry a run on, or print a finished one again")
    resume.add_argument("run", metavar="RUN")
    reply = resume.add_mutually_exclusive_group()
    reply.add_argument("--reply", metavar="TEXT", help="answer the question that it waits on")
    for flag, approved, about in (("--approve", True, "say yes"), ("--deny", False, "say no")):
        about += " to a send or a proposed definition"
        reply.add_argument(flag, dest="approved", action="store_const", const=approved, help=about)

    cancel = _command(commands, "cancel", "runs.cancel", "stop a run for good")
    cancel.add_argument("run", metavar="RUN")

    _command(commands, "runs", "runs.runs", "list past runs, newest first")

    trace = _command(commands, "trace", "answers.trace", "open a figure down to its source records")
    trace.add_argument("run", metavar="RUN")
    trace.add_argument("figure", metavar="FIGURE", help="a figure's id, as `tieout ask` lists it")

    export = _command(commands, "export", "exports.export", "save an answer with its evidence", json=False)
    export.add_argument("run", metavar="RUN")
    export.add_argument(
        "--to",
        metavar="FILE",
        type=Path,
        required=True,
        help=".xlsx for a workbook, .pdf, .csv, or .zip for a signed bundle",
    )

    _add_reports(commands)

    verify = _command(commands, "verify", "verify.verify", "recompute a bundle's answer", json=False)
    verify.add_argument("file", metavar="FILE.zip", type=Path)
    verify.add_argument("--signer", metavar="FINGERPRINT", help="the key that must have signed it")

    exam = _command(commands, "eval", "exam.evaluate", "score answers about the demo company")
    exam.add_argument("--seed", type=int, default=1, metavar="N", help="draws another company (default 1)")
    exam.add_argument(
        "--on",
        choices=("model", "blueprints", "search"),
        help="default: the model if there is one, else blueprints",
    )
    exam.add_argument("--only", nargs="+", default=(), metavar="NAME", help="some questions, or kinds")
    return parser


def _add_reports(commands: Any) -> None:
    report = commands.add_parser("report", help="list, run or export reports", allow_abbrev=False)
    actions = report.add_subparsers(title="actions", metavar="ACTION", required=True)
    _command(actions, "list", "reports.reports", "list the reports, with their next and latest editions")
    run = _command(actions, "run", "reports.run", "make an edition now, as a preview unless it is sent")
    run.add_argument("report", metavar="REPORT", help="its title or its id")
    run.add_argument("--send", action="store_true", help="issue it to the report's destinations")
    export = _command(actions, "export", "reports.export", "save an edition as a file", json=False)
    export.add_argument("edition", metavar="EDITION")
    export.add_argument("--to", metavar="FILE", type=Path, required=True, help=".xlsx, .pdf or .csv")


def _add_settings(commands: Any) -> None:
    settings = _command(commands, "settings", "conventions.settings", "show or change how the company counts")
    settings.add_argument(
        "values",
        metavar="key=value",
        nargs="*",
        default={},
        action=_Pairs,
        help="such as currency=USD or calendar.first_month=2. With no value, the default",
    )
    settings.add_argument("--restore", type=int, metavar="N", help="save that version again, as the next")

    exclude = commands.add_parser(
        "exclude", help="leave a customer or a record out of every figure", allow_abbrev=False
    )
    actions = exclude.add_subparsers(title="actions", metavar="ACTION", required=True)
    customer = _command(actions, "customer", "conventions.exclude_customer", "exclude a customer", json=False)
    customer.add_argument("source", metavar="SOURCE")
    customer.add_argument("customer", metavar="CUSTOMER", help="its id, or its whole name")
    record = _command(actions, "record", "conventions.exclude_record", "exclude a record", json=False)
    record.add_argument("table", metavar="SOURCE.TABLE")
    record.add_argument("record", metavar="RECORD", help="its id, or as a trace lists it: sales.csv:17")
    for parser in (customer, record):
        parser.add_argument("--reason", metavar="TEXT", required=True, help="answers print it")
    lift = _command(actions, "lift", "conventions.lift", "count it again", json=False)
    lift.add_argument("number", metavar="NUMBER", type=int)
    _command(actions, "list", "conventions.exclusions", "list the exclusions, lifted ones too")


def _command(
    group: Any, name: str, command: str, about: str, *, json: bool = True
) -> argparse.ArgumentParser:
    description = f"{about[0].upper()}{about[1:]}."
    parser: argparse.ArgumentParser = group.add_parser(
        name, help=about, description=description, allow_abbrev=False
    )
    parser.set_defaults(command=command, parser=parser)
    if json:
        parser.add_argument("--json", action="store_true", help="print one JSON document")
    return parser


class _Pairs(argparse.Action):
    """Gathers key=value words. An error never repeats a value, which may be a secret."""

    def __call__(self, parser: argparse.ArgumentParser, namespace: Any, values: Any, _: Any = None) -> None:
        pairs = dict(getattr(namespace, self.dest))
        for word in values:
            key, equals, value = word.partition("=")
            if not (key and equals):
                raise argparse.ArgumentError(self, "write each one as key=value")
            if key in pairs:
                raise argparse.ArgumentError(self, f"{key!r} is given twice")
            pairs[key] = value
        setattr(namespace, self.dest, pairs)


def _port(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) <= 65535):
        raise argparse.ArgumentTypeError("a port is a number from 0 to 65535")
    return int(text)
