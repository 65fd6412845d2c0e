DOCUMENTATION = """
module: arrays
short_description: Make the site's shares on its arrays
description: Runs on the controller. It never shrinks or deletes a share. What fails is returned under C(problems_left).
"""
