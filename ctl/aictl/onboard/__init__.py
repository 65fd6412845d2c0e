"""From a list of machines to hosts that aictl can log in to."""
