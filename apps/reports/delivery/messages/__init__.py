"""What an edition says in an email, in Slack and to a webhook."""
