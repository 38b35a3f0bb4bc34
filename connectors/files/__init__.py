"""Readers that turn a file's bytes into typed tables."""
