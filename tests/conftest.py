"""Fixtures for every area. Each imports what it needs, so that a test pays only for those it uses."""

import shutil

import pytest


@pytest.fixture
def workspace(db):
    from apps.accounts.services import create_workspace

    return create_workspace("Acme")


@pytest.fixture
def member(workspace, django_user_model):
    """The workspace's owner, who signs in as "ada" with the password "correct horse"."""
    user = django_user_model.objects.create_user("ada", password="correct horse")
    return workspace.members.create(user=user, role="owner")


@pytest.fixture
def new_tieout(tmp_path_factory):
    """The `tieout` command, with a home that does not exist yet."""
    from tests.servers.tieout import Tieout

    with Tieout(tmp_path_factory.mktemp("tieout")) as command:
        yield command


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    from tests.servers.tieout import Tieout

    with Tieout(tmp_path_factory.mktemp("migrated")) as command:
        command.manage("migrate", "--skip-checks")
    return command.home


@pytest.fixture
def tieout(new_tieout, migrated_home):
    """The `tieout` command, with an empty home that is already migrated."""
    shutil.copytree(migrated_home, new_tieout.home)
    return new_tieout


@pytest.fixture
def server(tieout):
    """A running `tieout serve` that shares the `tieout` fixture's home. It must stop cleanly."""
    running = tieout.serve()
    yield running
    running.stop()


@pytest.fixture(scope="session")
def postgres_url():
    from tests.servers.stores import postgres_server

    with postgres_server() as url:
        yield url


@pytest.fixture
def database_url(postgres_url):
    """An empty PostgreSQL database."""
    from tests.servers.stores import empty_database

    with empty_database(postgres_url) as url:
        yield url


@pytest.fixture(scope="session")
def redis_url():
    from tests.servers.stores import redis_server

    with redis_server() as url:
        yield url
