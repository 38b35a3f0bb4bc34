import pytest

from apps.accounts.services import create_workspace
from tests.apps.pages.helpers import SALES, add_books, read


@pytest.fixture
def visit(client, member):
    """Opens a page as the workspace's owner."""
    client.force_login(member.user)
    return lambda url, status=200: read(client.get(url), status)


@pytest.fixture
def books(workspace, tmp_path):
    return add_books(workspace, tmp_path, sales=SALES)


@pytest.fixture
def visitor(db, settings, django_user_model):
    """The member of a demo workspace, on a server that runs with --demo."""
    settings.TIEOUT_DEMO = True
    workspace = create_workspace("Made Up Ltd", is_demo=True)
    return workspace.members.create(user=django_user_model.objects.create_user("visitor"), role="owner")
