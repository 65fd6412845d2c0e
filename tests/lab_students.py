"""A student at a laptop in the lab's network, with a kubeconfig and no copy of the site."""

import json
import os
import subprocess

from aictl.site.load import load_site
from lab_site import BIN, IMAGE, until
from real_programs import kubernetes_program

SMALL = ["--cpu=0.1", "--memory=64Mi"]


class Student:
    def __init__(self, site, name, program=BIN / "aictl"):
        self.site, self.name, self.folder = site, name, site.folder.with_name(f"laptop of {name}")
        self.program = program
        self.folder.mkdir(exist_ok=True)
        self.kubeconfig = self.folder / "kubeconfig"
        self.renew()

    def renew(self):
        self.kubeconfig.unlink(missing_ok=True)
        self.site.run("user", "credentials", self.name, self.kubeconfig)

    def _run(self, program, arguments, expect, stdin=""):
        done = subprocess.run(
            self.site.in_network(program, *arguments),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=600,
            cwd=self.folder,
            env=os.environ | {"KUBECONFIG": str(self.kubeconfig), "HOME": str(self.folder), "no_proxy": "*"},
        )
        assert expect is None or done.returncode == expect, f"{arguments}:\n{done.stdout}\n{done.stderr}"
        assert "unexpected" not in done.stderr or program != self.program
        return done

    def run(self, *arguments, expect=0):
        return self._run(self.program, arguments, expect)

    def json(self, *arguments, expect=0):
        return json.loads(self.run(*arguments[:2], "--json", *arguments[2:], expect=expect).stdout)

    def refusal(self, *arguments, expect=3):
        return self.run(*arguments, expect=expect).stderr

    def kubectl(self, *arguments, expect=0, item=None):
        version = load_site(self.site.folder).settings.kubernetes.version
        program = kubernetes_program("kubectl", "kubernetes-client", version)
        done = self._run(program, arguments, expect, json.dumps(item))
        return done.stdout + done.stderr

    def shell_job(self, name, script, *options):
        own = ["--framework=command", f"--image={IMAGE}", *SMALL, *options]
        return self.json("job", "submit", name, *own, "--", "sh", "-c", script)

    def job(self, name):
        return next(job for job in self.json("job", "list")["jobs"] if job["name"] == name)

    def log(self, name, *options):
        return self.run("job", "logs", name, *options, expect=None).stdout

    def await_job(self, name, *states, seconds=180):
        def reached():
            job = self.job(name)
            assert job["state"] in states or job["state"] not in ("succeeded", "failed"), f"{job}\n{self.log(name)}"
            return job["state"] in states and job

        return until(reached, f"{name} is {states}", seconds)
