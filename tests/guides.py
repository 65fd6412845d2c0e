"""Runs the commands of a page of the manual as they are written there."""

import json
import re
import shlex
import subprocess

from lab_site import ROOT


class Guide:
    def __init__(self, site, page="vendor-guide", **replacements):
        """`replacements` stand for the guide's own names."""
        work, self.text = site.folder.parent, (ROOT / f"docs/{page}.md").read_text()
        self.site, self.unused, self.python = site, re.findall(r"(?m)^\$ (.*)$", self.text), ["python3"]
        self.replacements = {"/media/usb": work / "usb", "~/aictl": work / "laptop"} | replacements
        (work / "usb").mkdir(exist_ok=True)

    def run(self, start, *more, expect=0, stdin=""):
        """The first command that begins so, and has not been run."""
        self.unused.remove(line := next(line for line in self.unused if line.removeprefix("aictl ").startswith(start)))
        for old, new in self.replacements.items():
            line = line.replace(old, str(new))
        program, *arguments = shlex.split(line, comments=True)
        command = [*(self.python if program == "python3" else [self.site.program]), *arguments, *more]
        done = subprocess.run(
            command, cwd=self.site.folder, input=stdin, capture_output=True, text=True, timeout=self.site.seconds
        )
        assert expect in (None, done.returncode), f"{line}:\n{done.stdout}\n{done.stderr}"
        return json.loads(done.stdout) if "--json" in more else done.stdout + done.stderr
