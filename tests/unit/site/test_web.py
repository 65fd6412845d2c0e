"""The addresses that users are given."""

from aictl.site.load import load_site
from real_programs import example_site

SHARE = {"mounts": {"data": {"path": "/data", "source": "192.0.2.20:/data"}}}
PLATFORM = {"addons": ["workspaces", "registry"], "scheduler": "kubernetes"}


def site_with(folder, example="campus", **web):
    return load_site(example_site(folder, example, storage=SHARE, platform=PLATFORM, web=web))


def test_with_no_web_section_users_get_the_sites_own_addresses(tmp_path):
    site = site_with(tmp_path)
    assert site.web.api == {"server": "https://192.0.2.10:8443"}
    offer = site.platform.offer
    assert (offer["url"], offer["registry_address"]) == ("https://192.0.2.10", "192.0.2.10:5000")
    assert site.web.page_names == ["192.0.2.11", "192.0.2.12", "192.0.2.13"]
    assert offer["page_ports"] == [21000, 28999]


def test_forwarded_addresses_take_their_place_but_not_in_images_names(tmp_path):
    forwarded = {"192.0.2.10:8443": "127.0.0.1:12001", "192.0.2.10:443": "127.0.0.1:12002"}
    site = site_with(tmp_path, forwarded=forwarded | {f"192.0.2.{last}": "127.9.9.9" for last in (10, 11, 12, 13)})
    assert site.web.api == {"server": "https://127.0.0.1:12001", "tls-server-name": "192.0.2.10"}
    offer = site.platform.offer
    assert (offer["url"], offer["registry_address"]) == ("https://127.0.0.1:12002", "127.9.9.9:5000")
    assert (offer["registry"], site.web.page_names) == ("192.0.2.10:5000", ["127.9.9.9"])
