"""What the names in a query stand for."""

from collections.abc import Mapping
from typing import Protocol

from agent.engine.records import Recipe, Result
from agent.engine.sql.scope import not_found
from agent.errors import Refused
from agent.storage import Results, Source
from connectors.core.tables import Listing, Table, View


class Catalog(Protocol):
    def table(self, source: str, name: str, *, unmapped: bool) -> Table | View:
        """With `unmapped`, what lies beneath a mapping of that name."""

    def result(self, name: str) -> Result: ...


class LiveCatalog:
    """Asks the sources, and remembers their replies for the result's recipe."""

    def __init__(self, sources: Mapping[str, Source], results: Results) -> None:
        self._sources, self._results = sources, results
        self.tables: dict[str, Table] = {}
        self.views: dict[str, View] = {}
        self.results: dict[str, Result] = {}

    def source(self, name: str) -> Source:
        if name not in self._sources:
            raise not_found("source", name, self._sources)
        return self._sources[name]

    def listing(self, source: str) -> list[Listing]:
        opened = self.source(source)
        mapped = [Listing(view.name, view.about) for view in opened.mappings.values()]
        return mapped + [table for table in opened.connector.tables() if table.name not in opened.mappings]

    def table(self, source: str, name: str, *, unmapped: bool) -> Table | View:
        key, opened = f"{source}.{name}", self.source(source)
        mapped = None if unmapped else opened.mappings.get(name)
        found = mapped or self.tables.get(key) or opened.connector.table(name)
        if found is None:
            raise not_found("table", key, [table.name for table in self.listing(source)])
        if isinstance(found, Table):
            self.tables[key] = found
        elif self.views.setdefault(key, found) != found:
            raise Refused(
                f"The mapping {key} cannot be made from the view that it hides. Map it in another source."
            )
        return found

    def result(self, name: str) -> Result:
        if (result := self._results.latest(name)) is None:
            error = not_found("earlier result", name, self._results.names())
            sources = ", ".join(self._sources) or "none"
            raise Refused(f"{error} A source's table is written source.table. The sources are: {sources}.")
        self.results[name] = result
        return result


class FrozenCatalog:
    """Gives the replies that a recipe holds."""

    def __init__(self, recipe: Recipe, results: Results) -> None:
        self._recipe, self._results = recipe, results

    def table(self, source: str, name: str, *, unmapped: bool) -> Table | View:
        key = f"{source}.{name}"
        view = self._recipe.views.get(key)
        return view if view and not (unmapped and key in self._recipe.tables) else self._recipe.tables[key]

    def result(self, name: str) -> Result:
        return self._results.get(self._recipe.results[name])
