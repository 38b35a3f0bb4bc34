"""The fictional company in business terms. It knows nothing of Django, or of any system that shows it."""
