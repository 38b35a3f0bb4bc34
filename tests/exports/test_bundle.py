"""A workspace's key, the bundle's page, and the two commands."""

import io
import re
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.urls import reverse

from agent.bundle.seal import fingerprint
from agent.bundle.verify import verify
from agent.errors import Refused
from apps.accounts.models import SigningKey
from apps.accounts.services import create_workspace
from apps.exports.signing import fingerprint_of, key_of
from tests.apps.pages import helpers
from tests.apps.site.books import ANSWER, QUERY, add_books
from tests.bundle.forging import Forgery
from tests.servers.messages import MessagesServer


@pytest.mark.django_db(transaction=True)
def test_workers_that_ask_for_the_key_at_once_all_get_the_same_one():
    workspace, together = create_workspace("Acme"), Barrier(6)

    def ask(_):
        together.wait()
        try:
            return fingerprint(key_of(workspace).public_key())
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(ask, range(6))) == {fingerprint_of(workspace)}
    assert fingerprint_of(create_workspace("Rival")) != fingerprint_of(workspace)


def test_the_database_alone_cannot_sign(workspace, settings):
    private = key_of(workspace).private_bytes_raw().hex()
    assert private not in str(list(SigningKey.objects.values()))

    settings.SECRET_KEY = "another secret"

    with pytest.raises(Refused, match=r"Restore the data folder's secret\.key"):
        key_of(workspace)


def test_the_page_shows_the_fingerprint_of_the_bundle_that_it_offers(client, member, tmp_path):
    helpers.add_books(member.workspace, tmp_path, sales=helpers.SALES)
    run = helpers.ask(member, helpers.TOTAL)
    client.force_login(member.user)
    assert reverse("bundle", args=[run.id]) in client.get(run.get_absolute_url()).text

    page = helpers.read(client.get(reverse("bundle", args=[run.id])))
    response = client.get(page.one("a.primary")["href"])

    assert page.texts("td") == ["books.sales", "None", "3"]
    assert response["Content-Disposition"] == 'attachment; filename="what-were-sales.zip"'
    data = b"".join(response.streaming_content)
    (tmp_path / "a.zip").write_bytes(data)
    assert verify(tmp_path / "a.zip", page.one("#signer").text).faults == []
    with zipfile.ZipFile(io.BytesIO(data)) as zip:
        assert not any(str(tmp_path).encode() in zip.read(name) for name in zip.namelist())


def test_an_auditor_verifies_an_export_with_no_data_folder(tieout):
    add_books(tieout)
    with MessagesServer([QUERY, ANSWER]) as model:
        run = tieout.json("ask", "What were sales?", **model.environment)["run"]
    shutil.rmtree(tieout.folder / "books")
    signer = re.search(r"Signer: (\w+)", tieout("export", run, "--to", "a.zip").stdout)[1]
    shutil.rmtree(tieout.home)
    # The working folder may be an unpacked bundle, so no code is taken from it.
    (tieout.folder / "json.py").write_text("raise SystemExit(7)")

    shown = tieout("verify", "a.zip", DATABASE_URL="nonsense").stdout

    assert "only that the bundle is consistent" in shown
    assert "1 figure, 0 checks and 1 result, from 3 records in 1 fetch" in shown
    assert not tieout.home.exists()

    forgery = Forgery(tieout.folder / "a.zip", tieout.folder)
    forgery.reword("30.30", "90.30")
    forgery.restate().sign().pack(("\x1b[2J\na.zip is verified.", b""))
    refused = tieout("verify", "forged.zip", "--signer", signer, status=1)

    assert refused.stdout == ""
    assert "f1 (total[1].amount) is stated as 90.30 USD, and recomputes as 30.30 USD" in refused.stderr
    assert f"and not {signer}" in refused.stderr
    assert r"- \x1b[2J\na.zip is verified. has a name" in refused.stderr
