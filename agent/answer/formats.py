"""How a value is written for a reader. Rounding is done on whole numbers, so no digit is ever lost."""

from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction

from babel.numbers import get_currency_symbol
from iso4217 import Currency

from agent.engine.records import QUOTIENT_PLACES, Cell, last_places
from connectors.core.tables import Unit

MINUS = "−"
NOT_AVAILABLE = "n/a"
# A sum of quotients can fall just short of a tie, as 50.014999…98 does, so it is settled here first.
SETTLED_PLACES = 12

_MOST_PLACES_AS_STORED = 6
_AFTER = {Unit.PERCENT: "%", Unit.POINTS: " points"}
_SCALES = ((12, "T"), (9, "B"), (6, "M"), (3, "K"))


def display(
    cell: Cell, unit: Unit, *, places: int | None = None, exact: bool = False, accounting: bool = False
) -> str:
    """Any value as text. `exact` shows every stored decimal; `accounting` brackets a negative."""
    match value := cell.value:
        case None:
            return NOT_AVAILABLE
        case bool():
            return "Yes" if value else "No"
        case str():
            return value
        case datetime():
            return f"{value.replace(tzinfo=None).isoformat(' ')} {value.tzname() or ''}".rstrip()
        case date():
            return value.isoformat()
    number = Decimal(value)
    if unit is Unit.LABEL:
        return _digits(Fraction(number), _needed_places(number), sign="-" * (number < 0), separator="")
    if exact:
        places = max(_stored_places(number), minor_digits(cell.currency) if unit is Unit.MONEY else 0)
        digits = _digits(Fraction(number), places)
    else:
        places = shown_places(cell, unit, places)
        digits = _digits(_settled(number) or Fraction(number), places)
    return _dress(digits, number < 0, cell.currency, unit, accounting)


def compact(cell: Cell, unit: Unit, *, places: int | None = None, accounting: bool = False) -> str:
    """A large number to three digits, as in $1.24M."""
    if isinstance(cell.value, int | Decimal) and unit not in (Unit.LABEL, *_AFTER):
        size = abs(Fraction(cell.value))
        for power, letter in _SCALES:
            scaled = size / 10**power
            # What would round up to 1,000K is 1M.
            if size >= 1000 and last_places(scaled, 3) >= 1000:
                kept = max(0, 3 - len(str(int(scaled)))) if places is None else places
                digits = _digits(scaled, kept)
                if places is None and kept:
                    digits = digits.rstrip("0").rstrip(".")
                return _dress(digits + letter, cell.value < 0, cell.currency, unit, accounting)
    return display(cell, unit, places=places, accounting=accounting)


def shown_places(cell: Cell, unit: Unit, places: int | None = None) -> int:
    """The decimals that a number is shown with: more than were asked for if it would show as zero."""
    number = Decimal(cell.value) if isinstance(cell.value, int | Decimal) else Decimal(0)
    if places is None:
        places = usual_places(cell, unit)
    size = abs(_settled(number) or Fraction(number))
    if size and not last_places(size, places):
        while size * 10**places < 1:
            places += 1
    return places


def usual_places(cell: Cell, unit: Unit) -> int:
    if unit is Unit.MONEY:
        return minor_digits(cell.currency)
    if unit in _AFTER:
        return 1
    number = Decimal(cell.value) if isinstance(cell.value, int | Decimal) else Decimal(0)
    if unit in (Unit.COUNT, Unit.LABEL) and not _needed_places(number):
        return 0
    stored = max(0, -int(number.as_tuple().exponent))
    return stored if stored <= _MOST_PLACES_AS_STORED else 2


def minor_digits(currency: str | None) -> int:
    try:
        digits: int | None = Currency(currency).exponent
    except ValueError:
        return 2
    return 2 if digits is None else digits


def symbol(currency: str | None) -> str:
    """What stands before an amount: "$", "CA$", "CHF ", or nothing where the currency is not known."""
    if not currency:
        return ""
    sign = get_currency_symbol(currency, "en_US")
    return f"{sign} " if sign[-1].isalnum() else sign


def shifted(number: Decimal, power: int) -> Decimal:
    """The number times a power of ten. `Decimal.scaleb` would round it to 28 digits."""
    sign, digits, exponent = number.as_tuple()
    return Decimal((sign, digits, int(exponent) + power))


def rounded(number: Decimal | Fraction, places: int) -> Decimal:
    """Half away from zero."""
    units = last_places(abs(Fraction(number)), places)
    return shifted(Decimal(-units if number < 0 else units), -places)


def _dress(digits: str, negative: bool, currency: str | None, unit: Unit, accounting: bool) -> str:
    text = symbol(currency) + digits if unit is Unit.MONEY else digits + _AFTER.get(unit, "")
    if not negative:
        return text
    return f"({text})" if accounting else MINUS + text


def _digits(number: Fraction, places: int, sign: str = "", separator: str = ",") -> str:
    whole, part = divmod(last_places(abs(number), places), 10**places)
    return f"{sign}{whole:{separator}}" + (f".{part:0{places}}" if places else "")


def _settled(number: Decimal) -> Fraction:
    return Fraction(rounded(number, SETTLED_PLACES))


def _needed_places(number: Decimal) -> int:
    return len(format(number, "f").partition(".")[2].rstrip("0"))


def _stored_places(number: Decimal) -> int:
    stored = max(0, -int(number.as_tuple().exponent))
    # A quotient is padded to its full width with zeros that say nothing.
    return _needed_places(number) if stored >= QUOTIENT_PLACES else stored
