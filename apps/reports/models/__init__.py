from apps.reports.models.destination import Contact, Destination, Handover
from apps.reports.models.edition import Edition, Piece
from apps.reports.models.feed import Feed
from apps.reports.models.report import Report, Version

__all__ = ["Contact", "Destination", "Edition", "Feed", "Handover", "Piece", "Report", "Version"]
