"""Makes workspaces, and lets the first person in."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.core import signing
from django.db import transaction

from apps.accounts.models import Member, User, Workspace
from apps.site.environment import checked_time_zone

FIRST_WORKSPACE = "My company"
FIRST_OWNER = "owner"
CLAIM_LIFE = timedelta(days=3)
_CLAIM_SALT = "accounts.claim"


def create_workspace(name: str, *, is_demo: bool = False, time_zone: str | None = None) -> Workspace:
    zone = checked_time_zone(time_zone or settings.TIEOUT_TIME_ZONE, "The time zone")
    return Workspace.objects.create(name=name, is_demo=is_demo, time_zone=zone)


def first_workspace_owner() -> Member:
    """Whom the command line acts as. Made on first use, with no password."""
    if owner := _first_owner():
        return owner
    with transaction.atomic():
        # Processes that get here together queue on this row, and the later ones find the workspace made.
        user, _ = User.objects.select_for_update().get_or_create(
            username=FIRST_OWNER, defaults={"password": make_password(None)}
        )
        return _first_owner() or make_owner(user)


@transaction.atomic
def make_owner(user: User) -> Member:
    """Make the user an owner of the first workspace that is not the demo's."""
    workspace = Workspace.objects.filter(is_demo=False).first() or create_workspace(FIRST_WORKSPACE)
    return workspace.members.update_or_create(user=user, defaults={"role": Member.Role.OWNER})[0]


def claim_token() -> str | None:
    """A token that lets its holder choose the first owner's password, while there is none."""
    user = first_workspace_owner().user
    return None if user.has_usable_password() else signing.dumps(_claim(user), salt=_CLAIM_SALT)


def claimable(token: str) -> User | None:
    """The user whose password this token may set, if it is still good."""
    try:
        claim = signing.loads(token, salt=_CLAIM_SALT, max_age=CLAIM_LIFE)
    except (signing.BadSignature, UnicodeError):
        return None
    owner = _first_owner()
    if owner is None or owner.user.has_usable_password() or not owner.user.is_active:
        return None
    return owner.user if claim == _claim(owner.user) else None


def _claim(user: User) -> str:
    """Changes with the password, so a used token stays dead even if the password is later removed."""
    return user.get_session_auth_hash()[:16]


def _first_owner() -> Member | None:
    owners = Member.objects.filter(workspace__is_demo=False, role=Member.Role.OWNER)
    return owners.select_related("workspace", "user").order_by("workspace__created_at", "created_at").first()
