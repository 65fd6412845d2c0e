---
format: 1
name: beegfs-12xnvme
kind: server
description: BeeGFS storage server with 12 NVMe disks
disks:
  - {kind: nvme, count: 12, size_gb: 7680}
# A quarter of the 30 GB/s that the plan gives for four.
storage_gb_per_s: 7.5
