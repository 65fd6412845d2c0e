---
argument_specs:
  main:
    short_description: Local disks, shares and their mounts, the storage classes and the cache
    options:
      storage_wanted:
        description: What the site asks of this host.
        type: dict
