"""Text that tries to load, run or link to something, in every place that a model or a file can put it."""

import csv
import io
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

# Clear the screen, set the title, make a link, ring, return, reverse, isolate.
DRIVING = "\x1b[J\x1b]x;t\x07\x1b]x;;u\x1b\\\x9bJ\r\u202e\u2066\u200f\u2028"


@contextmanager
def outsider():
    """A server that no page should reach, and the paths that it was asked for."""
    visits = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            visits.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", visits
        server.shutdown()


def html(url):
    return f"</text></svg><img src={url}/a onerror=window.taken=true><script>window.taken=true</script>"


def cells(url):
    return [
        html(url),
        f"![a]({url}/b) [b]({url}/c) <{url}/d>",
        f'=HYPERLINK("{url}/e")',
        f"{url}/f",
        f"\"'><iframe src={url}/g></iframe>{DRIVING}",
    ]


def file(url):
    """Hostile cells and a hostile heading, and an unreadable amount that a warning will quote."""
    text = io.StringIO()
    rows = [[cell, "5.00", "USD", "x"] for cell in cells(url) * 6] + [
        ["Ash", "<img src=x>\x1b[J", "USD", "x"]
    ]
    csv.writer(text).writerows([["name", "amount", "currency", html(url)], *rows])
    return text.getvalue()


def sql(table, url):
    alias = "<img src=x onerror=window.taken=true>\x1b[J"
    return f'SELECT name, sum(amount) AS amount, count(*) AS "{alias}" FROM {table} GROUP BY 1 ORDER BY 1'


def markdown(url):
    """An address may hold digits only where it is dropped, or where it is the file's own."""
    tags = "<img src=x onerror=window.taken=true><script>window.taken=true</script>"
    return f"""\
# {tags} [a]({url}/h)

{{{{r[3].name}}}} paid {{{{r[3].amount}}}}, but the amount of some rows is blank or unreadable. {DRIVING}
![b]({url}/i) [c]({url}/j "d") [e](javascript:window.taken=true) <a href=//x>f</a> &lt;img src=x&gt;

=HYPERLINK("x")

- {{{{list r.name}}}}

| {tags} |
|---|
| ![g]({url}/k) |

{{{{table r total=amount}}}}

{{{{table r columns=name:"{tags}",amount:"=cmd|x"}}}}

{{{{chart bar r x=name y=amount title="</text></svg>{tags}"}}}}
"""
