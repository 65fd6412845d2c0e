"""Usage reports, from the ledger."""
