---
argument_specs:
  main:
    short_description: containerd and runc, as the one owner of containerd's config
    options:
      containerd_restrict_oom_score_adj:
        description: For hosts that may not lower a process's OOM score.
        type: bool
      containerd_runtimes:
        description: More runc-compatible runtimes, as the path of each one's binary by name.
        type: dict
      containerd_default_runtime:
        description: For pods that name no runtime class.
        type: str
