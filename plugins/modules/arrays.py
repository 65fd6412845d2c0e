DOCUMENTATION = """
module: arrays
short_description: Make the site's shares on its arrays
description: Runs on the controller. It never shrinks or deletes. What fails is returned under C(problems_left).
"""
