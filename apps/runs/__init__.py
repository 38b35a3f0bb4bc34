"""Questions being worked on."""
