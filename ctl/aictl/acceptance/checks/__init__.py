"""Importing this registers every check."""

from aictl.acceptance.checks import cluster, hardware, jobs, models, monitoring, queues, records, tenancy, workspaces

__all__ = ["cluster", "hardware", "jobs", "models", "monitoring", "queues", "records", "tenancy", "workspaces"]
