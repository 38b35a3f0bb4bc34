"""The Anthropic client and its settings."""
