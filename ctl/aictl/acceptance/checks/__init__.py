"""Importing this registers every check."""

from aictl.acceptance.checks import cluster, hardware, jobs, models, paper, tenancy, watching, workspaces

__all__ = ["cluster", "hardware", "jobs", "models", "paper", "tenancy", "watching", "workspaces"]
