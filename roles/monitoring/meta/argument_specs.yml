---
argument_specs:
  main:
    short_description: Exporters on every host, and Prometheus, Alertmanager and Grafana on two
    options:
      monitoring_card_interval:
        description: Seconds between two readings of the cards.
        type: int
