---
argument_specs:
  main:
    short_description: The cards' drivers and container runtimes, and what the cards lose at a reboot
    options:
      card_drivers_in_use:
        description: Whether jobs may be running. Then nothing is reloaded, cut or rebooted.
        type: bool
