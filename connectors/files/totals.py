"""Sets aside total rows, so that no sum counts an amount twice, and checks the rows against them.

A label alone proves little (Total Energies is a customer), and so does arithmetic alone (10, 20, 30).
A row goes when two of label, arithmetic and shape agree. With one, it stays and the table says so.
"""

import re
from dataclasses import dataclass
from decimal import Decimal, localcontext

import numpy as np

from connectors.files import headings
from connectors.files.cells import Kind
from connectors.files.conventions import Conventions
from connectors.files.grid import name_lines, quote
from connectors.files.headings import Says
from connectors.files.layout import Layout
from connectors.files.numbers import Number

_WORD = (
    r"(?:(?:grand|sub|sous|overall|report|page)[- ]?)?total(?:s|e|es)?|sum|(?:gesamt|zwischen|end)?summe|"
    r"(?:ins)?gesamt(?:ergebnis|betrag)?|total g[eé]n[eé]ral|(?:sub|eind)?totaal|totaux|totalt|summa|suma|"
    r"razem|celkem|итого|всего|合计|总计|小计|合計|総計|小計|합계"
)
_LABEL = re.compile(
    rf"\W*(?:(?:{_WORD})(?:\W+(?:(?:for|of) )?(?P<after>\w.*?))?|(?P<before>\w.*?)\W+(?:{_WORD}))\W*",
    re.IGNORECASE,
)
_HINT = re.compile("tota|sum|gesamt|razem|celkem|итого|всего|[计計계]", re.IGNORECASE)
_GENERAL = re.compile(
    r"((all|net|gross|other|operating|current|fixed|direct|and|assets|liabilities|equity|opex|capex|overheads?|"
    r"year|month|period|ytd|q[1-4]|(fy)?\d+|incl|excl)\b\W*)+"
)
_DERIVED = re.compile(
    r"(gross|net|operating)( \w+)? (profit|margin|income|loss|earnings|result|assets)\b.{0,12}|ebit(da)?|"
    r"(opening|closing|beginning|ending|starting) balance(\W.*\d.*)?|balance (brought|carried) forward|average|mean",
    re.IGNORECASE,
)
_STARTS_TRIED = 40
_ZERO = Decimal(0)


@dataclass(frozen=True)
class _Label:
    column: int
    text: str
    subject: str
    """What it says it is the total of, in lower case; empty for a bare "Total"."""


@dataclass(frozen=True)
class _Mark:
    """The running sums at a row where a total's range may start."""

    row: int
    terms: int
    sums: tuple[Decimal, ...]


@dataclass(frozen=True)
class _Match:
    start: _Mark
    terms: int
    agreed: list[int]
    differing: dict[int, tuple[Decimal, Decimal]]
    """By column: what the total says, and what the rows add up to."""


def set_aside(layout: Layout, conventions: Conventions) -> None:
    usual = layout.usual_kinds()
    amounts = [n for n in np.flatnonzero(usual == Kind.NUMBER).tolist() if not _is_key(layout, n)]
    if amounts and len(layout.rows) > 1:
        with localcontext(prec=100):
            _Totals(layout, conventions, amounts).run()


def _is_key(layout: Layout, column: int) -> bool:
    says = headings.says(layout.headings[column])
    if says not in (Says.THING, Says.PERIOD, Says.DATE):
        return says is Says.ID
    texts = list(layout.profile.columns[column].take(layout.rows).of(Kind.NUMBER))
    return all(text.isdigit() and (says is not Says.PERIOD or int(text[:9]) <= 2100) for text in texts)


class _Totals:
    def __init__(self, layout: Layout, conventions: Conventions, amounts: list[int]) -> None:
        self.layout, self.profile, self.conventions, self.amounts = (
            layout,
            layout.profile,
            conventions,
            amounts,
        )
        self.rows: list[int] = layout.rows.tolist()
        self.filled = self.profile.kinds != Kind.BLANK
        self.labels = self._labels()
        numbered = self.filled[:, amounts].any(axis=1)
        ordinary = layout.rows[numbered[layout.rows] & ~np.isin(layout.rows, list(self.labels))]
        share = self.filled[ordinary].sum(axis=0) * 3 >= max(len(ordinary), 1) * 2
        # The columns that say what a row is: nearly every row of data fills them.
        self.keys = [n for n in np.flatnonzero(share).tolist() if n not in amounts]
        blank_keys = (~self.filled[:, self.keys]).sum(axis=1)
        self.unlabelled = (
            numbered & (blank_keys > 0) & ~(self.profile.kinds[:, self.keys] >= Kind.NUMBER).any(axis=1)
        )
        self.unlabelled &= blank_keys >= len(self.keys) - 1
        lone = layout.rows[(self.filled[layout.rows].sum(axis=1) == 1) & ~numbered[layout.rows]].tolist()
        self.titles = {row: "".join(self.profile.texts(row)).lower() for row in lone}
        self.computed = set(
            np.flatnonzero(np.isin(self.profile.lines, list(self.profile.grid.computed))).tolist()
        )
        self.values = [self._values(column) for column in amounts]
        self.names = {
            text.lower()
            for n, cells in enumerate(self.profile.columns)
            if self.labels
            for text in cells.of(Kind.TEXT)
        }
        self.found: dict[int, str] = {}
        self.doubtful: list[int] = []
        self.differing: dict[int, list[str]] = {}

    def _labels(self) -> dict[int, _Label]:
        labels: dict[int, _Label] = {}
        for position, cells in reversed(list(enumerate(self.profile.columns))):
            matches = [_LABEL.fullmatch(t) if len(t) < 100 and _HINT.search(t) else None for t in cells.texts]
            for row in np.intersect1d(cells.where([bool(m) for m in matches]), self.layout.rows).tolist():
                if match := matches[cells.codes[row]]:
                    labels[row] = _Label(
                        position, match[0], (match["after"] or match["before"] or "").lower()
                    )
        return labels

    def _values(self, column: int) -> list[Decimal]:
        cells = self.profile.columns[column]
        mark = self.conventions.decimal_mark(cells).value or "."
        distinct = [(m.value(mark) or _ZERO) if isinstance(m, Number) else _ZERO for m in cells.meanings]
        values = np.full(len(self.profile), _ZERO, dtype=object)
        values[self.layout.rows] = np.array(distinct, dtype=object)[cells.codes[self.layout.rows]]
        return list(values)

    def run(self) -> None:
        rows, lines = self.layout.rows, self.profile.lines
        candidates = {*self.labels, *self.computed, *rows[self.unlabelled[rows]].tolist(), self.rows[-1]}
        candidates &= set(self.rows)
        starts = {*self.titles, *rows[1:][np.diff(lines[rows]) > 1].tolist(), *self._named_rows()}
        marks = [here := _Mark(self.rows[0], 0, (_ZERO,) * len(self.amounts))]
        for row in sorted(candidates | starts):
            here = self._advance(here, row)
            if row in candidates and self._judge(row, here, marks):
                here = _Mark(row + 1, here.terms, here.sums)
                marks.append(here)
            elif row in starts:
                marks.append(here)
        self._leading_total(self._advance(here, self.rows[-1] + 1))
        self._report()

    def _named_rows(self) -> list[int]:
        """Where a run of rows starts whose name a total repeats."""
        subjects = {label.subject for label in self.labels.values()} & self.names
        found: list[int] = []
        for cells in self.profile.columns if subjects else ():
            named = cells.where([text.lower() in subjects for text in cells.texts])
            found += named[cells.codes[named] != cells.codes[named - 1]].tolist()
        return [row for row in found if self.rows[0] <= row <= self.rows[-1]]

    def _advance(self, mark: _Mark, row: int) -> _Mark:
        passed = [values[mark.row : row] for values in self.values]
        sums = tuple(sum(part, start) for part, start in zip(passed, mark.sums, strict=True))
        return _Mark(row, mark.terms + sum(map(any, zip(*passed, strict=True))), sums)

    def _compare(self, row: int, start: _Mark, end: _Mark) -> _Match:
        match = _Match(start, end.terms - start.terms, [], {})
        for n, column in enumerate(self.amounts):
            if self.profile.kinds[row, column] not in (Kind.NUMBER, Kind.DASH):
                continue
            stated, added = self.values[n][row], end.sums[n] - start.sums[n]
            # A total may be shown to fewer places than its parts, and a spreadsheet's carries binary noise.
            places = min(int(stated.as_tuple().exponent), -2 if self.profile.columns[column].stored else 0)
            if abs(stated - added) >= max(Decimal(5).scaleb(places - 1), abs(stated).scaleb(-12)):
                match.differing[column] = (stated, added)
            elif stated:
                match.agreed.append(column)
        return match

    def _judge(self, row: int, here: _Mark, marks: list[_Mark]) -> bool:
        """Whether the row is a total."""
        tried = [self._compare(row, start, here) for start in [*marks[:-_STARTS_TRIED:-1], marks[0]]]
        match = max(tried, key=lambda m: (len(m.agreed), not m.differing, m.terms > 0))
        label = self.labels.get(row)
        verdict = row in self.computed or (
            self._labelled(row, label, match) if label else self._plain(row, match)
        )
        if verdict is None:
            self.doubtful.append(row)
        elif verdict:
            self._accept(
                row,
                match,
                checked=bool(label or row not in self.computed or (match.agreed and not match.differing)),
            )
        return bool(verdict)

    def _labelled(self, row: int, label: _Label, match: _Match) -> bool | None:
        others = [n for n in self.keys if n != label.column]
        sparse = bool(others) and (~self.filled[row, others]).sum() * 2 >= len(others)
        named = label.subject in self.names
        if not label.subject or named or _is_general(label.subject):
            closes = not others and (named or (not label.subject and row == self.rows[-1]))
            adds_up = bool(match.agreed) and (match.terms > 1 or not others or named or not self._dated(row))
            if adds_up or sparse or closes or (not match.differing and not others):
                return True
            return None if not label.subject or not self._dated(row) else False
        if match.agreed and (sparse or (not others and self._beyond_chance(row, match))):
            return True
        return None if sparse or (match.agreed and match.terms > 1) else False

    def _plain(self, row: int, match: _Match) -> bool | None:
        if not match.agreed:
            return False
        if self.unlabelled[row] and match.terms > 1 and len(match.agreed) >= len(match.differing):
            nameless = not self.filled[row, self.keys].any()
            return True if nameless or self._beyond_chance(row, match) else None
        return (
            None
            if not match.differing and self._beyond_chance(row, match) and not self._dated(row)
            else False
        )

    def _dated(self, row: int) -> bool:
        return bool((self.profile.kinds[row] == Kind.DATE).any())

    def _beyond_chance(self, row: int, match: _Match) -> bool:
        stated = [self.values[self.amounts.index(column)][row] for column in match.agreed]
        digits = sum(len(value.normalize().as_tuple().digits) for value in stated)
        return match.terms > 2 or (match.terms == 2 and digits > 3)

    def _leading_total(self, end: _Mark) -> None:
        first = self.rows[0]
        if first in self.labels and not self.found.get(first):
            match = self._compare(
                first, self._advance(_Mark(first, 0, (_ZERO,) * len(end.sums)), first + 1), end
            )
            if match.agreed and (first in self.doubtful or self._beyond_chance(first, match)):
                self.found[first] = "a total, which agrees with the rows below it"

    def _accept(self, row: int, match: _Match, checked: bool) -> None:
        if not checked or not match.terms:
            self.found[row] = "a total" if checked else "a formula that adds or subtracts other rows"
            return
        agrees = "agrees" if not match.differing else "partly agrees" if match.agreed else "does not agree"
        self.found[row] = f"a total, which {agrees} with the rows above it"
        if not match.agreed and not match.differing:
            self.found[row] = "a total"
        for column, (stated, added) in match.differing.items():
            self.differing.setdefault(column, []).append(
                f"line {self.profile.lines[row]} says {stated:f} where the rows above it add up to {added:f}"
            )

    def _report(self) -> None:
        layout = self.layout
        subjects = {self.labels[row].subject for row in self.found if row in self.labels}
        sections = [row for row, title in self.titles.items() if title in subjects]
        last = max(self.found, default=self.rows[-1])
        trailing = self.rows[self.rows.index(last) + 1 :]
        notes = trailing if all(row in self.titles for row in trailing) else []
        layout.set_aside(
            dict.fromkeys(sections, "a section's title") | dict.fromkeys(notes, "below the table")
        )
        layout.set_aside(self.found)
        if sections or any(
            why.startswith("a formula") and self._text(row) for row, why in self.found.items()
        ):
            layout.warnings.append(
                f"{layout.place} is laid out as a report. Its totals and calculated lines ({self._name(sorted(self.found))}) "
                "were set aside, and its sections are not a column. The other rows are as printed, so a sum over "
                "them may add income to costs."
            )
        derived = self._derived() if self.found or len(self.keys) <= 2 else []
        if doubtful := sorted({*self.doubtful, *derived} - set(self.found)):
            layout.warnings.append(
                f"{layout.place} may have a total or a balance at {self._name(doubtful)}. "
                "It was kept as data, so a sum that includes it may count amounts twice."
            )
        for column, gaps in self.differing.items():
            more = f", and {len(gaps) - 3:,} more differ" if len(gaps) > 3 else ""
            layout.column_warnings.setdefault(column, []).append(
                f"In {layout.place}, a total of {quote(layout.headings[column] or f'column {column + 1}')} does not "
                f"agree with its rows: {'; '.join(gaps[:3])}{more}."
            )

    def _derived(self) -> list[int]:
        """Lines such as "Gross profit", which reports work out from others without calling them totals."""
        found: list[int] = []
        for cells in self.profile.columns:
            found += cells.where([len(t) < 50 and bool(_DERIVED.fullmatch(t)) for t in cells.texts]).tolist()
        return [
            row
            for row in np.intersect1d(found, self.layout.rows).tolist()
            if any(v[row] for v in self.values)
        ]

    def _text(self, row: int) -> str:
        texts = zip(self.profile.texts(row), self.profile.kinds[row], strict=True)
        return (
            self.labels[row].text if row in self.labels else next((t for t, k in texts if k == Kind.TEXT), "")
        )

    def _name(self, rows: list[int]) -> str:
        texts = [self._text(row) for row in rows[:5]]
        return name_lines(self.profile.lines[rows].tolist(), texts if all(texts) else ())


def _is_general(subject: str) -> bool:
    """Whether "Total <subject>" is the language of accounts, and not a name."""
    money = headings.says(subject) in (Says.MONEY, Says.COUNT) and len(subject.split()) <= 4
    return money or bool(_GENERAL.fullmatch(subject))
