"""Long checks for developers, run from a checkout. They are not installed."""
