"""The keys of `platform` that are about Python packages."""

import pytest

from aictl.bundle.python_targets import python_targets
from unit.site.sites import SITE, assert_only, errors_of, load, warnings_of

WITH_SHARE = SITE + "storage: {mounts: {data: {path: /data, source: '192.0.2.20:/data'}}}\n"


@pytest.mark.parametrize(
    "text", ["jieba", "pandas>=2.2,<3", "Ray[tune, data] ==2.*", 'bitsandbytes; platform_machine == "x86_64"']
)
def test_a_requirement_stays_as_it_was_written(tmp_path, text):
    site = load(tmp_path, f"{WITH_SHARE}platform: {{packages: ['{text}']}}\n")
    assert site.settings.platform.packages == [text]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("--pre", "no option, URL or path"),
        ("jieba --no-deps", "no option, URL or path"),
        ("jieba @ http://127.0.0.1/jieba.whl", "no option, URL or path"),
        ("./jieba", "no option, URL or path"),
        ("jieba===../x", "no option, URL or path"),
        ("{{ 1 + 1 }}", "no option, URL or path"),
        ("pandas=2", "pandas>=2.2"),
        ('jieba; colour == "red"', "not a requirement"),
        ("jieba-1.0-py3-none-any.whl", "aictl package add"),
        ("requirements.txt", "is a file"),
        ("AICTL_student", "not this project"),
    ],
)
def test_anything_else_is_named_with_its_line(tmp_path, text, words):
    assert_only(errors_of(tmp_path, f"{WITH_SHARE}platform: {{packages: ['{text}']}}\n"), 14, words)


@pytest.mark.parametrize("keys", ["packages: [jieba]", "pip_index: 'https://mirror.example/simple'"])
def test_they_need_a_share(tmp_path, keys):
    assert_only(errors_of(tmp_path, f"{SITE}platform: {{{keys}}}\n"), 13, "aictl storage add")


def test_a_mirror_has_no_login_and_needs_a_way_out(tmp_path):
    text = WITH_SHARE + "platform: {pip_index: 'https://mirror.example/simple'}\n"
    assert any("tenants.egress" in warning for warning in warnings_of(tmp_path, text))
    opened = text + "tenants: {egress: [{cidr: 203.0.113.8/32}]}\n"
    assert not any("tenants.egress" in warning for warning in warnings_of(tmp_path, opened))
    assert_only(errors_of(tmp_path, text.replace("//mirror", "//ann:word@mirror")), 14, "passwords")


def test_wheels_are_for_the_compute_hosts_and_each_python(tmp_path):
    text = WITH_SHARE + "platform: {python_versions: [3.10]}\n"
    assert python_targets(load(tmp_path, text), ["amd64", "arm64"]) == [("3.10", "amd64")]
    assert_only(errors_of(tmp_path, text.replace("3.10", "3.12.1")), 14, "like 3.12")


def test_a_compute_host_of_unstated_architecture_may_have_any_that_the_hosts_have(campus):
    assert campus.profile_of("cpu01").architecture is None
    assert python_targets(campus, ["arm64"]) == [("3.12", "arm64"), ("3.13", "arm64")]
