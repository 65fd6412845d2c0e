"""ansible-playbook, with the garbage collector at rest: its passes make each forked task copy the parent's memory."""

import gc
import runpy

if __name__ == "__main__":
    gc.set_threshold(200_000, 20, 20)
    try:
        runpy.run_module("ansible.cli.playbook", run_name="__main__", alter_sys=True)
    finally:
        gc.freeze()  # Or it would pass over everything once more at exit.
