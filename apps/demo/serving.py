"""Sets the demo up for as long as a server runs."""

from collections.abc import Iterator
from contextlib import contextmanager

from apps.accounts.models import Member


@contextmanager
def demo() -> Iterator[None]:
    """Make or refresh the demo workspace, and serve its Stripe account on loopback."""
    raise NotImplementedError
    yield


def demo_member() -> Member:
    """The member that visitors sign in as. Raises `Member.DoesNotExist` until `demo` has run."""
    return (
        Member.objects.select_related("workspace", "user")
        .filter(workspace__is_demo=True)
        .earliest("created_at")
    )
