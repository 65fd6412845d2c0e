"""Chromium inside the lab's network, where it can reach nothing else."""

import os
import shlex
import shutil
import subprocess
from contextlib import contextmanager


def chromium():
    if not shutil.which("chromium"):
        subprocess.run(["apt-get", "update"], capture_output=True)
        install = ["apt-get", "install", "-y", "--no-install-recommends", "chromium"]
        subprocess.run(install, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}, check=True, capture_output=True)
    return shutil.which("chromium")


@contextmanager
def browser_page(site, url):
    from playwright.sync_api import sync_playwright

    launcher = site.folder.with_name("chromium")
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(site.in_network(chromium()))} "$@"\n')
    launcher.chmod(0o755)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=launcher, args=["--no-proxy-server"])
        page = browser.new_context(base_url=url, ignore_https_errors=True).new_page()
        page.set_default_timeout(120_000)
        yield page


def log_in(page, name, password):
    page.goto("/hub/login?next=/hub/home")
    page.fill("#username_input", name)
    page.fill("#password_input", password)
    with page.expect_navigation():
        page.click("#login_submit")
