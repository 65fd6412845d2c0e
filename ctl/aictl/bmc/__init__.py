"""The servers' management controllers."""
