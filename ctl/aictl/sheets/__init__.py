"""Spreadsheets as people send them, and as aictl writes them."""
