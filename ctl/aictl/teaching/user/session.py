"""The cluster as one user sees it, with that user's own rights, whether a student or the admin is typing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict, cast

import yaml

from aictl import named_files
from aictl.clients.kubernetes import Api, Conflict, Item, manifest
from aictl.errors import AictlError, BadInput, Refused
from aictl.teaching.names import NAME, SLICE, SLICE_MEMORY, UID_OF, USERS
from aictl.teaching.quantities import as_asked, exact_amount
from aictl.teaching.records import PlatformInfo, Tenant, read_platform_info, require_open
from aictl.teaching.titles import find_class
from aictl.teaching.user.pods import Person
from aictl.wording import unknown_name


class Membership(TypedDict):
    name: str
    title: str
    role: str
    archived: bool


def memberships(api: Api) -> list[Membership]:
    """The caller's, with the first tenant first. A cluster that an earlier aictl has set up tells none."""
    try:
        found = api.items("/apis/tenancy.aictl.cluster/v1/memberships")
    except Refused as error:
        if error.code == "credentials_expired":
            raise
        return []
    return [
        Membership(name=own["metadata"]["name"], title=own["title"], role=own["role"], archived=own["archived"])
        for own in found
    ]


def _chosen_tenant(api: Api, usual: str, asked: str | None) -> str:
    """Last term's kubeconfig names last term's class, and serves for the next one too."""
    own = {membership["name"]: membership for membership in memberships(api)}
    if asked:
        if not (found := find_class(asked, {name: own[name]["title"] for name in own} or {usual: ""})):
            raise unknown_name("class", asked, [own[name]["title"] or name for name in own], "--tenant")
        return found
    choices = [name for name in own if not own[name]["archived"]]
    if usual in choices or not own:
        return usual
    if choices:
        return choices[0]
    return usual if usual in own else next(iter(own))


@dataclass
class UserSession:
    api: Api
    person: Person
    platform_info: PlatformInfo

    @classmethod
    def of(cls, api: Api, name: str, usual_tenant: str, asked_tenant: str | None = None) -> "UserSession":
        namespace = api.ask("GET", f"/api/v1/namespaces/{_chosen_tenant(api, usual_tenant, asked_tenant)}")
        person = Person(name, int(namespace["metadata"]["annotations"][UID_OF + name]), Tenant.of(namespace))
        return cls(api, person, read_platform_info(api) or cast(PlatformInfo, {}))

    @property
    def namespace(self) -> str:
        return self.person.tenant.name

    def require(self, addon: str) -> None:
        if addon not in self.platform_info["addons"]:
            raise Refused(
                "{addon} is not switched on. The admin adds it to platform.addons, and runs `aictl apply`.",
                "addon_off",
                addon=addon,
            )

    def require_quota(self, limits: Mapping[str, str], count: int) -> None:
        require_open(self.person.tenant)
        quota = self.api.ask("GET", f"/api/v1/namespaces/{self.namespace}/resourcequotas/tenant")["spec"]["hard"]
        for key, each in limits.items():
            if key == SLICE_MEMORY and f"requests.{key}" not in quota:
                continue
            times = count * int(limits[SLICE]) if key == SLICE_MEMORY else count
            if exact_amount(each) * times > exact_amount(most := quota.get(f"requests.{key}", "0")):
                asked = f"{times} × {as_asked(key, each)}" if times > 1 else as_asked(key, each)
                raise Refused(
                    "it can never fit: it asks for {asked} of {resource}, and the quota is {quota}. "
                    "Ask for less, or for a larger quota.",
                    "never_fits",
                    asked=asked,
                    resource=key,
                    quota=as_asked(key, most),
                )

    def try_pod(self, template: Item) -> None:
        """A controller would only note in an event that its pod was refused. A quota that is full now may clear."""
        pod = manifest("Pod", "trial", self.namespace, template["metadata"]["labels"], spec=template["spec"])
        try:
            self.api.create(pod, dry_run=True)
        except Conflict:
            return
        except Refused as error:
            if "exceeded quota" not in str(error):
                raise

    def start(self, main: Item, parts: Sequence[Item], dry_run: bool) -> None:
        """The parts belong to the first, and go when it is deleted."""
        try:
            made = self.api.create(main, dry_run)
        except Conflict:
            name = main["metadata"]["labels"][NAME]
            raise BadInput(
                "there is already one named {name}. End it, or choose another name.", "name_taken", name=name
            ) from None
        try:
            for part in () if dry_run else parts:
                self.put(part, made)
        except AictlError:
            self.api.delete(main)
            raise

    def put(self, part: Item, parent: Item) -> None:
        head = {key: parent[key] for key in ("apiVersion", "kind")}
        part["metadata"]["ownerReferences"] = [head | {key: parent["metadata"][key] for key in ("name", "uid")}]
        try:
            self.api.create(part)
        except Conflict:  # Left by a namesake that has just been deleted.
            self.api.delete(part)
            self.api.create(part)


def _chosen(config: Mapping[str, Any], kind: str, name: str) -> dict[str, str]:
    return dict(next(entry[kind] for entry in config[f"{kind}s"] if entry["name"] == name))


def _read_kubeconfig(file: Path) -> tuple[Api, str]:
    """The client, and the tenant. No error quotes the file: YAML's and HTTP's own would show the token."""
    try:
        config = yaml.safe_load(named_files.read_text(file))
        context = _chosen(config, "context", config["current-context"])
        user = _chosen(config, "user", context["user"])
        if "token" in user:  # A mail program may have wrapped it.
            user["token"] = "".join(user["token"].split()).encode("ascii").decode()
        return Api(_chosen(config, "cluster", context["cluster"]), user), context["namespace"]
    except (OSError, yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError, StopIteration, RecursionError):
        raise BadInput(
            "{file}: these are not a user's credentials. The admin writes them with `aictl user credentials`.",
            "invalid_credentials",
            file=file,
        ) from None


def session_from_kubeconfig(file: Path, asked_tenant: str | None = None) -> UserSession:
    api, tenant = _read_kubeconfig(file)
    review = api.ask("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", {})
    prefix, _, name = review["status"]["userInfo"]["username"].rpartition(":")
    if prefix != f"system:serviceaccount:{USERS}":
        raise BadInput(
            "{file} is not a user's. As the admin, work from the site's folder, with --user.",
            "invalid_credentials",
            file=file,
        )
    return UserSession.of(api, name, tenant, asked_tenant)
