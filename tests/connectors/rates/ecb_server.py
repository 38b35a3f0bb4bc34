"""A local server for the ECB's data API, which serves the ECB's published history."""

import csv
import io
import re
import threading
from datetime import date
from fractions import Fraction
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from agent.storage import Source
from connectors.core.connector import Context
from connectors.rates.ecb import Ecb, EcbSettings
from tests.memory import NOW
from tests.shared import shared

HEADER = "KEY,FREQ,CURRENCY,CURRENCY_DENOM,EXR_TYPE,EXR_SUFFIX,TIME_PERIOD,OBS_VALUE"
_PARAMETERS = {"startPeriod", "endPeriod", "lastNObservations", "format", "detail"}


@cache
def history():
    """Each currency's rates as they were written, by ISO date, oldest first."""
    with shared("samples/ecb/eurofxref-hist.csv").open() as file:
        (_, *codes), *days = csv.reader(file)
    return {code: {day[0]: day[n] for day in reversed(days)} for n, code in enumerate(codes, 1) if code}


def per_euro(code, day):
    return Fraction(1 if code == "EUR" else history()[code][day])


class EcbServer:
    def __init__(self, *, nothing=404, gap=None, ignores=(), replies=()):
        """`nothing` is the status for no rates, and `gap` is written for a day on which a series has none.

        `ignores` are parameters that it takes no notice of. `replies` are given first, as (status, body).
        """
        self.nothing, self.gap, self.ignores, self.replies = nothing, gap, ignores, list(replies)
        self.asked = []

    def __enter__(self):
        respond = self.respond

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url = urlsplit(self.path)
                status, body = respond(unquote(url.path), dict(parse_qsl(url.query)))
                body = body.encode() if isinstance(body, str) else body
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def source(self, name="ecb"):
        return Source(name, Ecb(EcbSettings(base_url=self.url), Context(trusted=True, now=lambda: NOW)))

    def respond(self, path, query):
        key = re.fullmatch(r"/service/data/EXR/D\.([A-Z+]*)\.EUR\.SP00\.A", path)
        self.asked.append((key and key[1], query.get("startPeriod"), query.get("endPeriod")))
        if self.replies:
            return self.replies.pop(0)
        if not key:
            return 404, "No results found."
        if query.keys() - _PARAMETERS or query.get("format") != "csvdata":
            return 400, "Bad request."
        query = {name: value for name, value in query.items() if name not in self.ignores}
        first = date.fromisoformat(query.get("startPeriod", "0001-01-01")).isoformat()
        last = date.fromisoformat(query.get("endPeriod", "9999-12-31")).isoformat()
        codes = [code for code in history() if not key[1] or code in key[1].split("+")]
        full = query.get("detail") != "dataonly"
        body = io.StringIO()
        for code in codes:
            rates = [(day, rate) for day, rate in history()[code].items() if first <= day <= last]
            rates = [(day, self.gap if rate == "N/A" else rate) for day, rate in rates]
            rates = [pair for pair in rates if pair[1] is not None][-int(query.get("lastNObservations", 0)) :]
            more = ["A", f"ECB reference exchange rate, {code}/Euro, 2:15 pm"] * full
            series = [f"EXR.D.{code}.EUR.SP00.A", "D", code, "EUR", "SP00", "A"]
            csv.writer(body).writerows([*series, *pair, *more] for pair in rates)
        if not body.getvalue():
            return (200, "") if codes and self.nothing == 200 else (404, "No results found.")
        return 200, f"{HEADER}{',OBS_STATUS,TITLE_COMPL' * full}\r\n{body.getvalue()}"
