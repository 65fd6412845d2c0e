---
argument_specs:
  main:
    short_description: The teaching platform's add-ons, and what its tenants share
    options:
      addons_timeout:
        description: Seconds that each of an add-on's workloads may take to be ready.
        type: int
