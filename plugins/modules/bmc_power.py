DOCUMENTATION = """
module: bmc_power
short_description: Switch the power of the request's hosts through their BMCs
description: Runs on the controller, and only after preflight has passed the operation C(power).
options:
  jobs:
    description: The work that is still on those hosts. With any, it refuses unless jobs may be ended.
    type: list
    elements: dict
"""
