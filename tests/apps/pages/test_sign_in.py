from django.test import Client

from apps.accounts.services import claim_token
from tests.apps.pages.helpers import read

CHOICE = {"username": "grace", "password1": "tied out twice", "password2": "tied out twice"}


def test_signing_in_returns_to_the_page_that_was_asked_for(client, member):
    door = client.get("/history/").url

    assert client.post(door, {"username": "ada", "password": "correct horse"}).url == "/history/"


def test_a_wrong_password_is_refused_and_not_shown_back(client, member):
    response = client.post("/sign-in/", {"username": "ada", "password": "wrong horse"})

    assert "do not match" in read(response).text
    assert b"wrong horse" not in response.content


def test_an_account_with_no_workspace_is_told_so(client, django_user_model):
    django_user_model.objects.create_user("lost", password="correct horse")

    page = read(client.post("/sign-in/", {"username": "lost", "password": "correct horse"}))

    assert "belongs to no workspace" in page.text


def test_signing_out_takes_a_post_and_ends_the_session(client, visit):
    assert client.get("/sign-out/").status_code == 405
    assert client.post("/sign-out/").url == "/sign-in/"
    assert client.get("/").status_code == 302


def test_the_welcome_link_makes_the_owner_once(client, db):
    link = f"/welcome/{claim_token()}/"
    assert "welcome link" in read(client.get("/sign-in/")).text

    assert "Nothing is connected yet" in read(client.post(link, CHOICE, follow=True)).text
    assert "no longer works" in read(Client().post(link, CHOICE | {"username": "eve"}), 404).text
    assert Client().login(username="grace", password="tied out twice")


def test_a_weak_first_password_is_refused_and_the_link_still_works(client, db):
    link = f"/welcome/{claim_token()}/"

    page = read(client.post(link, CHOICE | {"password1": "password", "password2": "password"}))

    assert "too common" in page.text
    assert client.post(link, CHOICE).status_code == 302


def test_a_form_from_another_site_changes_nothing(member):
    client = Client(enforce_csrf_checks=True)
    client.force_login(member.user)

    assert "expired" in read(client.post("/sign-out/"), 403).text
    assert client.get("/").status_code == 200


def test_a_fault_gives_a_plain_page_with_no_details(client, visit, monkeypatch):
    monkeypatch.setattr("apps.runs.views.asked_by_people", lambda member: 1 / 0)
    client.raise_request_exception = False

    page = visit("/history/", 500)

    assert page.one("h1").text == "Something went wrong"
    assert "division" not in page.text
