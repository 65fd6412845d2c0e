"""Arrays, disks and the cache, from the controller's side."""
