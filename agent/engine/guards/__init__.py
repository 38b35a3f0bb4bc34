"""Catches valid SQL that gives a wrong number."""
