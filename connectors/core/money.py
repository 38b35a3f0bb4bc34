"""Turns a vendor's minor units into exact amounts."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class MinorUnits:
    """How many decimals a vendor gives each currency. Vendors differ from ISO 4217 and from each other."""

    default: int
    exceptions: Mapping[str, int]

    @property
    def scale(self) -> int:
        """The decimals that a column needs to hold any currency."""
        return max([self.default, *self.exceptions.values()])

    def to_major(self, amount: int | Decimal, currency: str) -> Decimal:
        # Moving the exponent is exact, whereas division rounds to the context's precision.
        sign, digits, exponent = Decimal(amount).as_tuple()
        return Decimal((sign, digits, int(exponent) - self.exceptions.get(currency.upper(), self.default)))
