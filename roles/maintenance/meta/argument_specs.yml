---
argument_specs:
  main:
    short_description: Take the hosts of a batch out of service, and bring them back behind a health gate
    options:
      maintenance_reason:
        description: The operation, which is noted on each Node that it cordons.
        type: str
      maintenance_move_pods:
        description: Whether replicas are moved off, once the jobs have ended.
        type: bool
      maintenance_step:
        description: The upgrade's step, which is noted on the host until its gate has passed.
        type: str
      maintenance_versions:
        description: What each node must report at the gate, by its field of nodeInfo.
        type: dict
      maintenance_fresh:
        description: Whether the gate wants a new sign of life from each node.
        type: bool
      maintenance_releases:
        description: Whose cordons are lifted at the end. With none, anyone's.
        type: list
      maintenance_notice:
        description: Seconds from telling a workspace's user to ending it.
        type: int
      maintenance_hosts:
        description: The hosts that take this turn.
        type: list
      maintenance_cards:
        description: To wait only for some cards, their minors, and the uids of the pods on other cards as spared.
        type: dict
