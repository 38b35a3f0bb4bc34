"""The addresses from which spreadsheets read a report's latest figures."""
