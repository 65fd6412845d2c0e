"""Finds out what is wrong, with no help from the cluster."""
