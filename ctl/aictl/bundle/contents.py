"""Says what each piece of a bundle is: its name, version, date and licence, as the piece itself gives them."""

import email
import gzip
import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any, TypedDict
from urllib.parse import quote
from xml.etree import ElementTree

import yaml

from aictl.bundle.apt import stored_entries
from aictl.bundle.listing import PIP_PACKAGES, Component, Made, Need
from aictl.bundle.live_system import files_of
from aictl.bundle.store import Store
from aictl.paths import COLLECTION
from aictl.site.catalog.releases import Catalog


class _DebFacts(TypedDict):
    date: str | None
    licence: str | None
    blobs: dict[str, int]


def _day(seconds: str) -> str | None:
    return datetime.fromtimestamp(int(seconds), UTC).date().isoformat() if seconds.isdigit() and int(seconds) else None


class Contents:
    def __init__(self, store: Store, catalog: Catalog) -> None:
        self.store = store
        self.downloads = [*catalog.downloads.values(), *filter(None, [catalog.python])]
        self.licences = yaml.safe_load((COLLECTION / "catalogs" / "licences.yml").read_bytes())["licences"]
        self.names: dict[str, str] = {}
        self.components: dict[tuple[str, str], Component] = {}

    def _note(self, kind: str, name: str, version: str, digest: str, **facts: Any) -> None:
        self.names.setdefault(digest, " ".join(filter(None, (f"the {kind}", name, version, facts.get("platform")))))
        self.components[name, digest] = Component(kind=kind, name=name, version=version, sha256=digest, **facts)

    def _json(self, digest: str) -> Any:
        return json.loads(self.store.path(digest.removeprefix("sha256:")).read_bytes())

    def add(self, need: Need, made: Made) -> None:
        if need.kind == "download":
            self._download(need, made)
        elif need.kind == "image":
            self._image(need.name, made["index"])
        elif need.kind in ("wheels", PIP_PACKAGES):
            for name, digest in made["files"].items():
                self._wheel(name, digest)
        elif need.kind == "own file":
            self._note("file", need.name, "", next(iter(made["blobs"])))
        else:
            for name, digest in made.get("files", {}).items():
                self._note("installer", f"{need.name} {name}", made["version"], digest)
            for index in filter(None, (made.get("index"), made.get("udebs"))):
                is_rpm = self.store.path(index).read_bytes().startswith(b"{")
                (self._rpms if is_rpm else self._debs)(need.name, index)
        for digest in made["blobs"]:
            self.names.setdefault(digest, f"the index of the {need.kind} {need.name}")

    def _download(self, need: Need, made: Made) -> None:
        component, platform = need.name.split()[0], need.name.split()[-1]
        entry = next(entry for entry in self.downloads if need.covers[0] in entry.sha256.values())
        facts = {"date": entry.released and entry.released.isoformat(), "licence": self.licences.get(component)}
        for name, digest in made["files"].items():
            self._note("file", name, entry.version, digest, platform=platform, **facts)

    def _image(self, reference: str, index: str) -> None:
        name, _, tag = reference.rpartition(":")
        for descriptor in self._json(index)["manifests"]:
            manifest = self._json(descriptor["digest"])
            platform = descriptor["platform"]["architecture"]
            config = self._json(manifest["config"]["digest"])
            stated = ((config.get("config") or {}).get("Labels") or {}).get("org.opencontainers.image.licenses")
            self._note(
                "image",
                name,
                tag,
                descriptor["digest"].removeprefix("sha256:"),
                platform=platform,
                date=day if (day := str(config.get("created"))[:10]) > "2000" and day[0].isdigit() else None,
                licence=stated or self.licences.get(name.rpartition("/")[2]),
                purl=f"pkg:oci/{name.rpartition('/')[2]}@{quote(descriptor['digest'])}?repository_url={name}&tag={tag}",
            )
            for part in (manifest["config"], *manifest["layers"]):
                self.names.setdefault(part["digest"].removeprefix("sha256:"), f"a part of the image {reference}")

    def _wheel(self, file: str, digest: str) -> None:
        with zipfile.ZipFile(self.store.path(digest)) as wheel:
            entry = next(e for e in wheel.infolist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", e.filename))
            said = email.message_from_string(wheel.read(entry).decode(errors="replace"))
        kinds = [text.rpartition(":: ")[2] for text in said.get_all("Classifier", []) if text.startswith("License ::")]
        short = said["License"] if len(said["License"] or "") < 60 else None
        name, version = file.split("-")[:2]
        self._note(
            "wheel",
            name,
            version,
            digest,
            # Reproducible builds put a made-up date there.
            date="{}-{:02}-{:02}".format(*entry.date_time) if entry.date_time[:3] > (2020, 2, 2) else None,
            licence=said["License-Expression"] or short or ", ".join(kinds) or None,
            purl=None if name == "aictl" else f"pkg:pypi/{name.lower().replace('_', '-')}@{version}",
        )

    def _deb_facts(self, entry: dict[str, str]) -> _DebFacts:
        def make() -> _DebFacts:
            path = self.store.path(entry["SHA256"])
            text = ""
            with path.open("rb") as stream:
                built = stream.read(36)[24:].decode(errors="replace").strip()  # The date of its first member.
            with files_of(path) as tar:
                own = (member for member in tar if member.name.endswith(f"/{entry['Package']}/copyright"))
                if (member := next(own, None)) and member.isfile() and (content := tar.extractfile(member)):
                    text = content.read().decode(errors="replace")
            named = re.findall(r"(?m)^License: *(\S.*?)\s*$", text) or re.findall(r"common-licenses/([\w.-]*\w)", text)
            return {"date": _day(built), "licence": ", ".join(dict.fromkeys(named)) or None, "blobs": {}}

        return self.store.cached(["deb facts", entry["SHA256"]], make)

    def _debs(self, platform: str, index: str) -> None:
        entries = stored_entries(self.store, index)
        with ThreadPoolExecutor(4) as pool:
            for entry, facts in zip(entries, pool.map(self._deb_facts, entries), strict=True):
                name, version = entry["Package"], entry["Version"]
                purl = (
                    f"pkg:deb/{platform.partition('-')[0]}/{quote(name)}@{quote(version)}?arch={entry['Architecture']}"
                )
                known = {"date": facts["date"], "licence": facts["licence"]}
                self._note("package", name, version, entry["SHA256"], platform=platform, purl=purl, **known)

    def _rpms(self, platform: str, index: str) -> None:
        files = self._json(index)["files"]
        with gzip.open(self.store.path(next(d for name, d in files.items() if name.endswith("primary.xml.gz")))) as xml:
            packages = ElementTree.parse(xml).findall("{*}package")
        for package in packages:
            said = {child.tag.rpartition("}")[2]: child for child in package}
            name, version = str(said["name"].text), "{ver}-{rel}".format(**said["version"].attrib)
            self._note(
                "package",
                name,
                version,
                files[said["location"].attrib["href"]],
                platform=platform,
                date=_day(said["time"].attrib["build"]),
                licence=said["format"].findtext("{*}license") or None,
                purl=f"pkg:rpm/{platform.partition('-')[0]}/{quote(name)}@{quote(version)}?arch={said['arch'].text}",
            )
