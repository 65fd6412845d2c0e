---
argument_specs:
  main:
    short_description: One device plugin on each node with cards, and the proof that it offers them
    options:
      device_plugins_timeout:
        description: How long a node may take to offer its cards, in seconds.
        type: int
      device_plugins_burnin:
        description: Whether a new node must also pass an all-reduce.
        type: bool
