"""Acceptance: checklists, the checks and drills that judge them, and the report."""
