---
argument_specs:
  main:
    short_description: Freeze the jobs of a host that is cut off, before they can start elsewhere
    options: {}
