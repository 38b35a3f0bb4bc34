"""Every route, taken from the URL table so that a new one cannot be missed."""

from hashlib import sha256

import pytest
from django.urls import URLResolver, get_resolver, reverse

from agent.definitions import Definition
from apps.accounts.services import create_workspace
from apps.definitions.services import save
from apps.runs.services import answer_of, ask_sql
from apps.sources import attempts
from tests.apps.blueprints import owned as blueprints
from tests.apps.conventions import owned as conventions
from tests.apps.customers import owned as customers
from tests.apps.outbox.helpers import held
from tests.apps.pages.helpers import SALES, TOTAL, add_books, ask, read
from tests.apps.reconciliations import owned as reconciliations
from tests.apps.reports import owned as reports
from tests.servers.messages import call

PUBLIC = {"sign-in", "sign-out", "welcome", "demo-sign-in", "feed"}
APPS = (blueprints, conventions, customers, reconciliations, reports)
POSTED = {"delete-definition", "test-source"}.union(*(app.POSTED for app in APPS))
# A CSV has no pages, an attempt to connect opens only in the session that began it, and an edition that is
# still running has no file.
ABSENT = {"original-page": 404, "attempt": 404, "edition-file": 302}


def routes(patterns=None, inherited=()):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        keys = (*inherited, *entry.pattern.regex.groupindex)
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, keys)
        else:
            yield entry.name, keys


def owned(route, keys):
    return any(key.endswith("_id") for key in keys) or ("name" in keys and route != "blueprint")


def addresses(member, source):
    """For each route, an address that holds the member's own objects, and whether it names one."""
    run = ask(member, TOTAL, question="What were the secret sales?")
    figure = answer_of(run).figures[0]
    # Named as a blueprint is, since the routes of both call their key `name`.
    save(member, Definition("mrr_bridge", "Our secret sales."), seen=0)
    values = {
        "run_id": run.id,
        "figure_id": figure.id,
        "result_id": figure.result_id,
        "row": 1,
        "column": 1,
        "page": 1,
        "sha256": sha256(SALES.encode()).hexdigest(),
        "source_id": source.id,
        "table_name": "sales",
        "standard": "invoices",
        "name": "mrr_bridge",
        "connector": "stripe",
        "call": 1,
        "delivery_id": held(member).id,
        "attempt_id": attempts.start(member.workspace, "a session", "stripe", "secret sales", None).id,
        "token": "unsigned",
    }
    for app in APPS:
        values |= app.values(member)
    found = {
        name: (reverse(name, kwargs={key: values[key] for key in keys}), owned(name, keys))
        for name, keys in routes()
    }
    query = ask_sql(member, source, "SELECT 'secret sales' AS what", queue=False)
    return found | {
        "ask-again": (f"/?from={run.id}", True),
        "query": (reverse("query", args=[query.id]), True),
    }


def test_no_route_shows_a_workspace_to_a_stranger_or_to_another_workspace(
    client, member, books, django_user_model
):
    member.workspace.name = "Secret Ltd"
    member.workspace.save()
    every = addresses(member, books)
    assert len(every) > 25

    for name in every.keys() - PUBLIC:
        for response in client.get(every[name][0]), client.post(every[name][0]):
            assert (response.status_code, response.url.partition("?")[0]) == (302, "/sign-in/"), name

    client.force_login(member.user)
    for name, (url, own) in every.items():
        assert not own or client.get(url).status_code == (405 if name in POSTED else ABSENT.get(name, 200)), (
            name
        )

    outsider = django_user_model.objects.create_user("eve")
    create_workspace("Rival").members.create(user=outsider, role="owner")
    for name, (url, own) in every.items():
        client.force_login(outsider)
        got, posted = client.get(url), client.post(url)
        if own:
            assert {got.status_code, posted.status_code} - {405} == {404}, name
        for word in b"secret sales", b">books<", b"Secret Ltd", b"acme.example":
            assert word not in got.content + posted.content, name


def test_no_form_of_a_run_works_from_another_workspace(client, member, books, django_user_model):
    run = ask(member, [call("ask_user", question="Which?")])
    outsider = django_user_model.objects.create_user("eve")
    create_workspace("Rival").members.create(user=outsider, role="owner")
    client.force_login(outsider)

    for form in "cancel", "steer", "reply", "follow-up":
        sent = {"do": form, "text": "North", "to": run.events.count()}
        assert client.post(run.get_absolute_url(), sent).status_code == 404
    assert member.runs.get().status == "waiting"


def test_a_result_opens_only_through_its_own_run(member, books, visit):
    first, second = ask(member, TOTAL), ask(member, TOTAL)

    visit(reverse("result", args=[second.id, first.results.get().id]), 404)


def test_every_page_of_the_demo_says_that_its_data_is_fictional(client, visitor, tmp_path):
    every = addresses(visitor, add_books(visitor.workspace, tmp_path, sales=SALES))
    assert "fictional" in read(client.get("/sign-in/")).one("header").text
    client.post("/demo/sign-in/")

    responses = [client.get(url) for url, _ in [*every.values(), ("/nowhere/", False)]]
    pages = [read(r, r.status_code) for r in responses if r.getvalue().lstrip().startswith(b"<!doctype")]

    assert len(pages) > 10
    for page in pages:
        assert "fictional" in page.one("header").text
        assert all("fictional" in panel.text for panel in page.all("#trace"))


def test_no_page_holds_inline_script_or_style(client, member, books):
    client.force_login(member.user)
    for url, _ in addresses(member, books).values():
        response = client.get(url)
        assert (
            "default-src 'none'; script-src 'self'; style-src 'self';" in response["Content-Security-Policy"]
        )
        assert response["Cache-Control"] == "no-store"
        if response["Content-Type"].startswith("text/html"):
            for node in read(response, response.status_code).all("*"):
                assert node.tag != "style" and (node.tag != "script" or node["src"].startswith("/static/"))
                assert not [name for name in node.attributes if name == "style" or name.startswith("on")]


@pytest.mark.parametrize(
    "origin",
    [{"REMOTE_ADDR": "192.0.2.7"}, {"HTTP_X_FORWARDED_FOR": "192.0.2.7"}, {"HTTP_HOST": "tieout.example"}],
)
def test_the_demo_signs_in_only_a_browser_on_the_same_machine(client, visitor, settings, origin):
    settings.ALLOWED_HOSTS = ["*"]

    assert client.post("/demo/sign-in/", **origin).status_code == 404
    assert client.get("/").status_code == 302


def test_the_demo_signs_in_by_post_alone_and_never_leads_off_the_site(client, visitor):
    assert client.get("/demo/sign-in/").status_code == 405
    assert client.post("/demo/sign-in/", {"next": "//elsewhere.example/"}).url == "/"
    assert client.post("/demo/sign-in/", {"next": "/history/"}).url == "/history/"


def test_a_demo_session_is_worthless_without_the_demo(client, visitor, settings):
    client.post("/demo/sign-in/")
    assert client.get("/").status_code == 200

    settings.TIEOUT_DEMO = False

    assert client.get("/").status_code == 302
    assert client.post("/demo/sign-in/").status_code == 404
    assert "demo" not in read(client.get("/sign-in/")).text


def test_the_demo_sees_no_other_data_and_takes_none(client, visitor, books, tmp_path):
    own = add_books(visitor.workspace, tmp_path)
    client.post("/demo/sign-in/")

    assert client.get(reverse("source", args=[books.id])).status_code == 404
    for url in "/sources/upload/", "/sources/new/stripe/", reverse("mapping", args=[own.id]):
        assert "fictional data only" in read(client.post(url), 403).text


def test_real_data_is_not_called_fictional_beside_the_demo(visitor, books, visit):
    assert "fictional" not in visit("/sources/").text
