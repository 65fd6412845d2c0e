"""Unattended installs of an operating system."""
