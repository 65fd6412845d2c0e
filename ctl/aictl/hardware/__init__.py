"""Delivered hardware, set beside what was ordered."""
