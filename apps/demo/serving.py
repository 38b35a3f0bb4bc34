"""Sets the demo up for as long as a server runs."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import UTC, date, datetime

from django.contrib.auth.hashers import make_password
from django.db import connection, transaction

from agent.errors import Refused
from apps.accounts.models import Member, User, Workspace
from apps.accounts.services import create_workspace
from apps.conventions.services import change
from apps.demo.company.catalog import COMPANY
from apps.demo.company.money import HOME
from apps.demo.company.simulation import Company, simulate
from apps.demo.suggestions import FILES_SOURCE
from apps.demo.systems import drive
from apps.demo.systems.vendors import Vendor, vendors
from apps.sources import upkeep
from apps.sources.models import Source
from apps.sources.services import add_source, change_settings, save_mapping
from connectors.core.errors import SourceError

CLOCK_CHECK_SECONDS = 60.0
WARM_UP_SECONDS = 2.0
"""How long the server has to itself before the sources are tested, which fills their stand-ins."""


@contextmanager
def demo() -> Iterator[None]:
    """Make or refresh the demo workspace, and serve its vendors' stand-ins on loopback."""
    showing = _Showing(_workspace())
    stopping = threading.Event()
    follower = threading.Thread(target=showing.follow_calendar, args=(stopping,), daemon=True)
    try:
        showing.show(simulate(_today()))
        follower.start()
        yield
    finally:
        stopping.set()
        if follower.is_alive():
            follower.join()
        showing.stop()


@contextmanager
def held_still(company: Company) -> Iterator[Member]:
    """The demo of any company, which does not follow the calendar. Yields who may ask about it."""
    showing = _Showing(_workspace())
    try:
        showing.show(company)
        yield demo_member()
    finally:
        showing.stop()


def demo_member() -> Member:
    """The member that visitors sign in as. Raises `Member.DoesNotExist` until `demo` has run."""
    members = Member.objects.filter(workspace__is_demo=True)
    return members.select_related("workspace", "user").earliest("created_at")


def _today() -> date:
    return datetime.now(UTC).date()


@transaction.atomic
def _workspace() -> Workspace:
    try:
        return demo_member().workspace
    except Member.DoesNotExist:
        # The company's days are UTC days, wherever the server is.
        workspace = create_workspace(COMPANY, is_demo=True, time_zone="UTC")
        # Never an existing user, whatever its name: anyone at this machine can sign in as this one.
        name = "demo" if not User.objects.filter(username="demo").exists() else f"demo-{workspace.id.hex[:8]}"
        user = User.objects.create(username=name, password=make_password(None))
        workspace.members.create(user=user, role=Member.Role.ANALYST)
        return workspace


class _Showing:
    """The company as the workspace's sources show it on one day."""

    def __init__(self, workspace: Workspace) -> None:
        if not workspace.settings_versions.exists():
            change(demo_member(), {"currency": HOME})
        self._workspace = workspace
        self._day: date | None = None
        self._vendors: list[Vendor] = []

    def show(self, company: Company) -> None:
        self._serve(company)
        self._write_files(company)
        self._day = company.timeline.today

    def follow_calendar(self, stopping: threading.Event) -> None:
        """Left on an old day, the company would seem to have stopped billing and spending."""
        self.set_up_a_report(stopping)
        self.test_sources(stopping)
        while not stopping.wait(CLOCK_CHECK_SECONDS):
            if (today := _today()) != self._day:
                with closing(connection):
                    self.show(simulate(today))
                self.test_sources(stopping)

    def set_up_a_report(self, stopping: threading.Event) -> None:
        """Once, so that it stays away if a visitor deletes it."""
        if stopping.wait(WARM_UP_SECONDS / 2):
            return
        from apps.reports import starter  # which loads every blueprint

        with closing(connection), suppress(Refused):
            if not self._workspace.reports.exists():
                starter.set_up(demo_member())

    def test_sources(self, stopping: threading.Event) -> None:
        if stopping.wait(WARM_UP_SECONDS):
            return
        with closing(connection):
            for source in self._workspace.sources.all():
                # A failure is shown on the source's page.
                with suppress(SourceError):
                    if not stopping.is_set():
                        upkeep.test(source)

    def stop(self) -> None:
        for vendor in self._vendors:
            vendor.server.stop()

    def _serve(self, company: Company) -> None:
        self.stop()
        self._vendors = vendors(company)
        for vendor in self._vendors:
            self._point(vendor.source, vendor.connector, vendor.settings)

    def _write_files(self, company: Company) -> None:
        folder = self._workspace.folder / FILES_SOURCE
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in drive.files(company).items():
            # A run may be reading the folder, and must never see half a file.
            staged = folder.with_name(f"{name}.part")
            staged.write_bytes(content)
            staged.replace(folder / name)
        source = self._point(FILES_SOURCE, "folder", {"path": str(folder), "currency": "USD"})
        saved = dict(source.mappings.values_list("table", "sql"))
        for table, sql in drive.mappings(company, FILES_SOURCE).items():
            if saved.get(table) != sql:
                save_mapping(source, table, sql)

    def _point(self, name: str, connector: str, settings: Mapping[str, str]) -> Source:
        """A source is changed and never replaced, since earlier runs rest on its fetches."""
        if source := self._workspace.sources.filter(name=name).first():
            change_settings(source, settings)
            return source
        return add_source(self._workspace, name, connector, settings, trusted=True)
