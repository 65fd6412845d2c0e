"""Prometheus, Alertmanager and Grafana: their settings, and the commands that ask them."""
