"""Chromium against `tieout serve`: its real worker, the SDK and a scripted model."""

import threading
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.answer import hostile
from tests.servers.messages import MessagesServer, call
from tests.servers.tieout import Tieout
from tests.shared import program, shared

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE = 120_000
HOSTILE = "<img src=x onerror=document.title='taken'>"
FOCUS = "SELECT sum(billedcost) AS cost FROM cloud.focus_sample"
BY_NAME = "SELECT name, sum(amount) AS amount FROM uploads.odd GROUP BY 1 ORDER BY 2 DESC"


class Site:
    """One server and one signed-in browser for the whole file, as both are slow to start."""

    def __init__(self, browser, model, server):
        self.browser, self.model, self.server = browser, model, server
        with browser.new_context() as context:
            page = context.new_page()
            page.goto(server.welcome_url, timeout=PATIENCE)
            page.get_by_label("Username").fill("grace")
            page.get_by_label("Password", exact=True).fill("tied out twice")
            page.get_by_label("Password again").fill("tied out twice")
            page.get_by_role("button", name="Create the account").click(timeout=PATIENCE)
            self.cookies = context.storage_state()

    def open(self, **options):
        context = self.browser.new_context(base_url=self.server.url, storage_state=self.cookies, **options)
        context.set_default_timeout(PATIENCE)
        return context.new_page()

    def ask(self, page, *script):
        """A step of the script that is an event holds the model up until it is set."""
        steps = iter(script)

        def reply(request):
            while isinstance(step := next(steps), threading.Event):
                step.wait(PATIENCE / 1000)
            return step

        self.model.script = reply
        page.goto("/")
        page.get_by_role("textbox").fill("What was billed?")
        page.get_by_role("button", name="Ask").click()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    chromium, focus = program("chromium", "chromium-browser", "google-chrome"), shared("samples/focus")
    expect.set_options(timeout=PATIENCE)
    with (
        Tieout(tmp_path_factory.mktemp("site")) as tieout,
        MessagesServer() as model,
        sync_playwright() as driver,
    ):
        tieout("source", "add", "cloud", "folder", f"path={focus}")
        server = tieout.serve(**model.environment, TIEOUT_REVIEW="off")
        with driver.chromium.launch(executable_path=chromium, args=QUIET) as browser:
            yield Site(browser, model, server)
        server.stop()


@pytest.fixture
def page(site):
    """A page whose console must stay clean: a breach of the content security policy would show there."""
    page, complaints = site.open(viewport={"width": 1400, "height": 900}), []
    page.on("console", lambda line: line.type in ("error", "warning") and complaints.append(line.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    yield page
    page.context.close()
    assert complaints == []


def test_steps_appear_live_and_a_click_on_the_total_lists_lines_that_add_up_to_it(site, page):
    seen = threading.Event()
    site.ask(page, call("query", name="r", sql=FOCUS), seen, call("answer", text="It came to {{r.cost}}."))
    page.locator("li.done summary").click()
    expect(page.locator("li.done pre")).to_have_text(FOCUS)
    seen.set()
    figure, panel, home = page.get_by_role("link", name="$20.52"), page.locator("#panel"), page.url

    figure.click()

    expect(panel.locator("#exact")).to_have_text("20.52022672899")
    assert "/figures/" in page.url
    lines = {}
    while True:
        ids = panel.locator("#records tbody th").all_inner_texts()
        lines |= zip(ids, panel.locator("#records tbody th + td").all_inner_texts(), strict=True)
        if not panel.locator("#records-next").count():
            break
        panel.locator("#records-next").click()
        expect(panel.locator("#records tbody th").first).not_to_have_text(ids[0])
    assert (len(lines), sum(map(Decimal, lines.values()))) == (1000, Decimal("20.52022672899"))

    page.keyboard.press("Escape")

    expect(panel).to_be_hidden()
    expect(figure).to_be_focused()
    assert page.url == home
    assert page.evaluate("[...document.fonts].map((font) => font.status)") == ["loaded"]


def test_a_draft_message_outlasts_new_steps_and_the_end_of_the_run(site, page):
    first, second = threading.Event(), threading.Event()
    query, answer = call("query", name="r", sql=FOCUS), call("answer", text="It came to {{r.cost}}.")
    site.ask(page, first, query, second, answer, answer)
    box = page.get_by_label("Steer the run")
    box.fill("All of it.")
    box.press("Enter")
    expect(page.locator("li.person")).to_contain_text("All of it.")
    expect(box).to_be_focused()
    page.keyboard.type("And by region")
    box.press("Home")

    first.set()
    expect(page.locator("li.done summary")).to_be_visible()
    page.keyboard.type("Thanks. ")
    second.set()

    expect(page.get_by_label("Ask a follow-up")).to_have_value("Thanks. And by region")
    expect(page.get_by_label("Ask a follow-up")).to_be_focused()


def test_hostile_text_stays_text_on_a_phone_worked_by_keyboard(site, page):
    page.set_viewport_size({"width": 375, "height": 740})
    page.goto("/sources/")
    file = f"name,amount,currency\n{HOSTILE},5.00,USD\nAsh,1.00,USD\n".encode()
    page.get_by_label("Files").set_input_files({"name": "odd.csv", "mimeType": "text/csv", "buffer": file})
    page.get_by_role("button", name="Upload").click()
    text = "{{r[1].name}} paid {{r[1].amount}}.\n\n{{chart bar r x=name y=amount}}\n\n{{table r}}"
    site.ask(page, call("query", name="r", sql=BY_NAME), call("answer", text=text))
    expect(page.locator(".answer > p")).to_have_text(f"{HOSTILE} paid $5.00.")

    page.keyboard.press("j")
    page.keyboard.press("Enter")

    expect(page.locator("#panel #records")).to_contain_text(HOSTILE)
    assert page.locator("main img, #panel img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.go_back()
    expect(page.locator("#panel")).to_be_hidden()


def test_nothing_that_the_model_or_a_file_wrote_can_load_run_or_link(site):
    # Without the content security policy, so that the escaping alone is on trial.
    page, requests = site.open(bypass_csp=True), []
    page.context.on("request", lambda request: requests.append(request.url))
    with hostile.outsider() as (outside, visits):
        page.goto("/sources/")
        file = {"name": "evil.csv", "mimeType": "text/csv", "buffer": hostile.file(outside).encode()}
        page.get_by_label("Files").set_input_files(file)
        page.get_by_role("button", name="Upload").click()
        query = call(
            "query", name="r", sql=hostile.sql("uploads.evil", outside), purpose=hostile.html(outside)
        )
        site.ask(page, query, call("answer", text=hostile.markdown(outside)))
        expect(page.locator(".answer")).to_contain_text("<script>")
        page.keyboard.press("j")
        page.keyboard.press("Enter")
        expect(page.locator("#panel #records")).to_contain_text("<img")

        planted = page.locator(
            ":is(main, #panel) :is(img, iframe, object, embed, script:not([src]), [onerror], [onload])"
        )
        links = page.eval_on_selector_all("[href]", "all => all.map(one => one.href.baseVal ?? one.href)")
        assert planted.count() == 0
        assert page.evaluate("window.taken") is None
        assert [
            url for url in links + requests if not url.startswith((site.server.url, "/", "#", "data:,"))
        ] == []
        assert requests and not visits
    page.context.close()


def test_a_file_dropped_on_the_page_goes_with_the_question(site, page, tmp_path):
    for name in "fees.csv", "spare.csv":
        (tmp_path / name).write_text("item,amount,currency\nAudit,1250.50,USD\n" + "Waived,0,USD\n" * 12)
    steps = iter(
        [
            call("query", name="r", sql="SELECT sum(amount) AS amount FROM uploads.fees"),
            call("answer", text="Fees were {{r.amount}}."),
        ]
    )
    site.model.script = lambda request: next(steps)
    page.goto("/")
    page.get_by_role("textbox").fill("What were the fees?")

    browser = page.context.new_cdp_session(page)
    for name in "fees.csv", "spare.csv":
        data = {"items": [], "files": [str(tmp_path / name)], "dragOperationsMask": 1}
        for step in "dragEnter", "dragOver", "drop":
            browser.send("Input.dispatchDragEvent", {"type": step, "x": 50, "y": 500, "data": data})
    page.get_by_role("button", name="Remove spare.csv").click()
    page.get_by_role("button", name="Ask").click()

    expect(page.locator("a.figure")).to_have_text("$1,250.50")
    expect(page.locator("#run .meta", has_text="With")).to_have_text("With fees.csv (uploads.fees)")

    page.set_viewport_size({"width": 390, "height": 600})
    page.locator("a.figure").click()
    page.locator("#records").get_by_role("link", name="fees.csv:2", exact=True).click()
    expect(page.locator("#originals")).to_contain_text("Cell B2")
    expect(page.locator("#originals mark")).to_be_in_viewport(ratio=1)


def test_without_the_script_a_run_refreshes_and_a_figure_opens_as_a_page(site):
    page = site.open(java_script_enabled=False)
    written, query = threading.Event(), call("query", name="r", sql=FOCUS)
    site.ask(page, written, query, query, call("answer", text="It came to {{r.cost}}."))
    expect(page.get_by_label("Steer the run")).to_be_hidden()
    page.locator("noscript a").click()
    page.get_by_label("Steer the run").fill("All of it.")
    page.get_by_role("button", name="Send").click()
    expect(page.locator("li.person")).to_contain_text("All of it.")
    written.set()

    page.get_by_role("link", name="$20.52").click()

    expect(page.locator("main #exact")).to_have_text("20.52022672899")
    page.context.close()


def test_a_report_is_made_from_a_blueprints_form_and_previewed(page):
    last = datetime.now(UTC).date().replace(day=1) - timedelta(days=1)
    before = last.replace(day=1) - timedelta(days=1)
    dues = f"day,amount,currency\n{before:%Y-%m}-01,0.00,USD\n{before},400.00,USD\n{last},650.00,USD\n"
    page.goto("/sources/")
    page.locator("[type=file]").set_input_files({"name": "dues.csv", "mimeType": "", "buffer": dues.encode()})
    page.get_by_role("button", name="Upload").click()
    page.goto("/blueprints/explain_change/?table=uploads.dues&amount=amount&date=day")

    page.get_by_role("button", name="Make a report").click()
    page.wait_for_url("/reports/new/**")
    page.get_by_label("Set against").select_option("prior year")
    expect(page.locator("#id_section-against_dates")).to_contain_text(f"{last:%B} {last.year - 1}")
    page.get_by_label("Set against").select_option("prior period")
    page.get_by_label("Schedule").fill("every Monday at 7am")
    expect(page.locator("#id_report-schedule_dates")).to_contain_text("Every Monday, at 07:00.")
    page.get_by_role("button", name="Make the report").click()
    page.get_by_role("button", name="Preview", exact=True).dblclick()

    page.get_by_role("link", name="$250.00").first.click()
    expect(page.locator("#panel")).to_contain_text("$650.00")
    page.locator(".crumbs").get_by_role("link", name="Explain a change").first.click()
    expect(page.locator("#history tbody tr")).to_have_count(1)
