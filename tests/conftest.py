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
