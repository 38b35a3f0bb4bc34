"""What each `tieout` subcommand does. A failure is a `Refused` or a `SourceError`."""
