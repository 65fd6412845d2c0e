---
format: 1
name: infiniband-spine
kind: switch
description: NDR InfiniBand spine switch
spine: true
ports:
  - {gbit_per_s: 400, count: 64, fabric: infiniband}
