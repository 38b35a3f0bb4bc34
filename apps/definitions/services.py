"""Saves definitions, and says which of them a run goes by. Every refusal is a `Refused`."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from agent.definitions import MOST_DEFINITIONS, Definition, reads, vet_words
from agent.errors import Refused
from apps.accounts.models import Member, Workspace
from apps.definitions.models import Pin, Version
from apps.runs.models import Run


class Overtaken(Refused):
    """Someone saved another version since the person last saw the definition."""

    def __init__(self, latest: Version) -> None:
        did = "deleted" if latest.deleted else f"saved version {latest.number} of"
        super().__init__(f"{latest.author} has already {did} {latest.name}.")
        self.latest = latest


def latest(workspace: Workspace) -> QuerySet[Version]:
    """The last version of each definition, deleted ones too."""
    versions = workspace.definition_versions
    later = versions.filter(name=OuterRef("name"), number__gt=OuterRef("number"))
    return versions.filter(~Exists(later))


def in_force(workspace: Workspace) -> tuple[Definition, ...]:
    return tuple(version.definition for version in latest(workspace).filter(deleted=False))


def pin(run: Run, given: Iterable[Version] | None = None) -> None:
    """In the transaction that starts the run: it keeps those versions, or today's, whatever is edited later.

    A repeat keeps those of the run that it repeats, for which that run's SQL and words were written.
    """
    chosen = latest(run.workspace).filter(deleted=False) if given is None else given
    versions = _by_name(chosen) | (_pinned(run.earlier) if run.earlier else {})
    Pin.objects.bulk_create(Pin(workspace=run.workspace, run=run, version=one) for one in versions.values())


def pinned(run: Run) -> tuple[Definition, ...]:
    """A subthread has its root's."""
    return tuple(version.definition for version in _pinned(run.root).values())


def changes_since(workspace: Workspace, used: Iterable[Definition]) -> list[str]:
    """A sentence for each of those definitions that no longer says what it did."""
    used = list(used)
    now = _by_name(latest(workspace).filter(name__in=[one.name for one in used]))
    return [
        f"The definition {one.name} has since been {'deleted' if version.deleted else 'changed'}. This "
        f"answer goes by version {one.version}. Ask the question again to go by today's definitions."
        for one in used
        if (version := now.get(one.name)) and not _says(version, one)
    ]


@transaction.atomic
def confirm(member: Member, proposed: Definition, run: Run) -> Definition:
    """Save what the run's model proposed and a person confirmed. The run goes by it from now on."""
    version = _add(member, _last(member.workspace, proposed.name), proposed, run)
    run.pins.get_or_create(workspace=member.workspace, version=version)
    return version.definition


@transaction.atomic
def save(member: Member, definition: Definition, *, seen: int) -> Version:
    """Add, edit or restore. `seen` is the number of the last version that the person saw, or 0 for none."""
    last = _last(member.workspace, definition.name)
    is_new = last is None or (last.deleted and not seen)
    if last and not is_new and last.number != seen and not _says(last, definition):
        raise Overtaken(last)
    return _add(member, last, definition)


@transaction.atomic
def delete(member: Member, name: str, *, seen: int) -> None:
    """Hide it from new runs. Its versions stay, for the answers that used them."""
    last = _last(member.workspace, name)
    if last is None or last.deleted:
        return
    if last.number != seen:
        raise Overtaken(last)
    if needing := readers(member.workspace, name):
        raise Refused(f"{name} cannot be deleted while it is read by {' and '.join(needing)}.")
    member.workspace.definition_versions.create(
        name=name, number=last.number + 1, text=last.text, sql=last.sql, deleted=True, author=member
    )


def readers(workspace: Workspace, name: str) -> list[str]:
    """The definitions and mappings whose SQL names that definition."""
    sqls = {f"the definition {one.name}": one.sql for one in in_force(workspace)}
    sqls |= {f"the mapping {one}": one.sql for one in workspace.mappings.select_related("source")}
    return [title for title, sql in sqls.items() if reads(sql, name)]


def _last(workspace: Workspace, name: str) -> Version | None:
    # Saves queue on this row, so that two cannot take one number, or both take the last place.
    Workspace.objects.select_for_update(no_key=True).get(id=workspace.id)
    return workspace.definition_versions.filter(name=name).last()


def _add(member: Member, last: Version | None, definition: Definition, run: Run | None = None) -> Version:
    vet_words(definition)
    if last and _says(last, definition):
        return last
    if (not last or last.deleted) and len(in_force(member.workspace)) >= MOST_DEFINITIONS:
        raise Refused(f"A workspace has at most {MOST_DEFINITIONS} definitions. Delete one first.")
    return member.workspace.definition_versions.create(
        name=definition.name,
        number=last.number + 1 if last else 1,
        text=definition.text,
        sql=definition.sql,
        author=member,
        proposed_in=run,
    )


def _says(version: Version, definition: Definition) -> bool:
    return not version.deleted and (version.text, version.sql) == (definition.text, definition.sql)


def _pinned(run: Run) -> dict[str, Version]:
    return _by_name(Version.objects.filter(pins__run=run))


def _by_name(versions: Iterable[Version]) -> dict[str, Version]:
    """The last of each name."""
    return {version.name: version for version in versions}
