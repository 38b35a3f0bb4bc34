"""A fictional company to try Tieout on."""
