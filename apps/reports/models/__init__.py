from apps.reports.models.destination import Destination
from apps.reports.models.edition import Edition, Piece
from apps.reports.models.feed import Feed
from apps.reports.models.report import Report, Version

__all__ = ["Destination", "Edition", "Feed", "Piece", "Report", "Version"]
