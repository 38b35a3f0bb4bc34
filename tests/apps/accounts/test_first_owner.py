from datetime import timedelta

import pytest
from django.core.management import call_command

from agent.errors import Refused
from apps.accounts import services
from apps.accounts.models import User, Workspace
from apps.accounts.services import claim_token, claimable, create_workspace, first_workspace_owner

pytestmark = pytest.mark.django_db


def test_the_first_owner_is_made_once_in_the_configured_zone_with_no_password(settings):
    settings.TIEOUT_TIME_ZONE = "Asia/Tokyo"

    owner = first_workspace_owner()

    assert first_workspace_owner() == owner
    assert (owner.role, owner.workspace.time_zone) == ("owner", "Asia/Tokyo")
    assert not owner.user.has_usable_password()


def test_the_demo_is_never_the_first_workspace():
    demo = create_workspace("Demo", is_demo=True)
    demo.members.create(user=User.objects.create_user("visitor"), role="owner")

    assert first_workspace_owner().workspace != demo


def test_a_workspace_needs_a_real_time_zone():
    with pytest.raises(Refused, match="Mars/Olympus"):
        create_workspace("Acme", time_zone="Mars/Olympus")


def test_the_claim_token_dies_for_good_once_a_password_is_set():
    token = claim_token()
    user = claimable(token)
    assert user == first_workspace_owner().user

    user.set_password("correct horse")
    user.save()
    assert (claimable(token), claim_token()) == (None, None)

    user.set_unusable_password()
    user.save()
    assert claimable(token) is None


def test_an_altered_or_old_claim_token_is_refused(monkeypatch):
    token = claim_token()

    assert [claimable(bad) for bad in (token[:-1], "x" + token, "", "é:é:é")] == [None] * 4
    monkeypatch.setattr(services, "CLAIM_LIFE", timedelta(seconds=-1))
    assert claimable(token) is None


@pytest.mark.parametrize("used_before", [False, True])
def test_createsuperuser_makes_an_owner_of_the_workspace_that_the_command_line_uses(used_before):
    if used_before:
        first_workspace_owner()

    call_command("createsuperuser", "--no-input", username="grace", email="grace@example.com", verbosity=0)

    member = User.objects.get(username="grace").memberships.get()
    assert (member.role, member.workspace) == ("owner", first_workspace_owner().workspace)
    assert Workspace.objects.count() == 1


def test_an_ordinary_new_user_belongs_nowhere(workspace):
    assert not User.objects.create_user("grace").memberships.exists()
