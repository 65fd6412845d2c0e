"""Checks the room's cables and links against the site, and draws them."""
