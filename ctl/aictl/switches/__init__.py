"""Configures the switches from the site's cabling."""
