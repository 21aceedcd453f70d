"""Users' files as tidy frames."""
