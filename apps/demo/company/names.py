"""Invented company names."""

from collections.abc import Iterator
from itertools import product
from random import Random

_HEADS = (
    "Alder", "Amber", "Bram", "Brindle", "Cinder", "Copper", "Dun", "Ember", "Fenn", "Gale", "Harrow",
    "Iver", "Juniper", "Kestrel", "Lark", "Marl", "Nettle", "Orrin", "Pell", "Rook", "Sable", "Tarn",
    "Umber", "Vesper", "Wren", "Yarrow",
)  # fmt: skip
_TAILS = (
    "bay", "brook", "cove", "crest", "forge", "gate", "haven", "line", "mark", "point", "reach", "span",
    "vale", "wick",
)  # fmt: skip
_TRADES = (
    "Analytics", "Architects", "Biolabs", "Brewing Co.", "Cafés", "Clinics", "Dental Group", "Energy",
    "Engineering", "Foods", "Freight", "Health", "Hotels", "Insurance", "Logistics", "Marine", "Media",
    "Outfitters", "Packaging", "Print & Sign", "Robotics", "Studios", "Systems, Inc.", "Travel",
)  # fmt: skip


def company_names(rng: Random) -> Iterator[str]:
    """Names whose first words all differ."""
    stems = [head + tail for head, tail in product(_HEADS, _TAILS)]
    rng.shuffle(stems)
    return (f"{stem} {rng.choice(_TRADES)}" for stem in stems)
