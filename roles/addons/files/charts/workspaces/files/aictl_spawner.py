"""A workspace: a pod in its user's tenant, under that user's UID, with the same folders as a job."""

import asyncio
import json
from collections.abc import AsyncIterator
from html import escape
from typing import Any

from aictl_cluster import KIND, OWNER, VALUES, core, record_of, secret_key
from aictl_waits import NotStarted, refusal, step_of, wait_of
from kubernetes_asyncio.client.rest import ApiException
from kubespawner import KubeSpawner

JUPYTER_PORT, CODE_PORT = 8888, 8890
_ASK_S = 5
_SETTINGS, _OFFER = VALUES["workspaces"], VALUES["offer"]
_VENDOR, _MODEL = "aictl.cluster/accelerator-vendor", "aictl.cluster/accelerator-model"
_SLICE, _SLICE_MEMORY = "nvidia.com/vgpu", "nvidia.com/gpumem"
_UNPRIVILEGED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
_CODE = f"/code/code-server/bin/code-server --bind-addr=0.0.0.0:{CODE_PORT} --disable-telemetry --disable-update-check"
# A drain puts its notice on the pod, and JupyterLab's file browser shows what is in the home.
_SHOW_NOTICE = "while sleep 5; do if [ -s /notice/text ]; then cat /notice/text >$0; else rm -f $0; fi; done"
_NOTICE = {"path": "text", "fieldRef": {"fieldPath": "metadata.annotations['aictl.cluster/notice']"}}
_START = f"sh -c '{_SHOW_NOTICE}' 0-THIS-WORKSPACE-ENDS-SOON.txt & "
_START += f'if [ -d /code ]; then {_CODE} "$HOME" & fi; exec jupyterhub-singleuser "$@" '
# The trash lies in the home, so it would free nothing of the owner's disk limit.
_START += "--FileContentsManager.delete_to_trash=False --FileContentsManager.always_delete_dir=True"


def code_password(uid: int) -> str:
    """The gateway gives it as VS Code's cookie, so that the hub's login is the only one."""
    return str(secret_key(f"code {uid}").hex())


def _images() -> "dict[str, list[str]]":
    """With the architectures of each."""
    own = {build["image"]: build["architectures"] for build in _OFFER["frameworks"].get("notebook", [])}
    return own | {image: [] for image in _SETTINGS["images"]}


def _card_problem(image: str, card: str) -> "str | None":
    """Why one of the catalog's images cannot use this card."""
    model, _unused, resource = card.partition(" ")
    vendor = {"nvidia.com": "nvidia", "huawei.com": "ascend"}.get(resource.partition("/")[0])
    for build in _OFFER["frameworks"].get("notebook", []):
        if card and build["image"] == image:
            if build["vendor"] not in ("cpu", vendor):
                return f"it is built for {build['vendor']}."
            reasons: dict[str, str] = build.get("not_on", {})
            return reasons.get(model)
    return None


def _default_image(card: str) -> str:
    """One that is built for the card, where there is one."""
    for build in _OFFER["frameworks"].get("notebook", []):
        if card and build["vendor"] != "cpu" and not _card_problem(build["image"], card):
            return str(build["image"])
    return next(iter(_images()))


async def _cards(tenant: "dict[str, Any]") -> "dict[str, str]":
    """Those that the tenant has a quota of, by `model resource`."""
    found = {}
    for node in (await core().list_node()).items:
        model = node.metadata.labels.get(_MODEL)
        for resource, count in node.status.allocatable.items() if model else ():
            if "/" in resource and count != "0" and tenant["quota"].get(resource, "0") != "0":
                found[f"{model} {resource}"] = f"{model} ({resource.partition('/')[2]})"
    return dict(sorted(found.items()))


async def _slice_sizes() -> "list[str]":
    """In GB: the smallest that the site allows, and its doubles up to a card's memory."""
    sizes = set()
    for node in (await core().list_node(label_selector="aictl.cluster/smallest-slice-gb")).items:
        smallest = int(node.metadata.labels["aictl.cluster/smallest-slice-gb"])
        whole = int(node.metadata.labels.get("aictl.cluster/accelerator-memory-gb", smallest))
        sizes |= {smallest << doublings for doublings in range(10) if not doublings or smallest << doublings < whole}
    return [str(size) for size in sorted(sizes)]


def _select(name: str, label: str, choices: "dict[str, str]") -> str:
    options = "".join(f'<option value="{escape(key)}">{escape(text)}</option>' for key, text in choices.items())
    return f'<p><label>{label} <select class="form-select" name="{name}">{options}</select></label></p>'


class Workspace(KubeSpawner):
    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.start_timeout, self.http_timeout, self.delete_grace_period = 900, 300, 20
        self.k8s_api_request_timeout, self.k8s_api_request_retry_timeout = 40, 120
        self.cmd, self.default_url = ["sh", "-c", _START, "sh"], "/lab"
        self.automount_service_account_token, self.container_security_context = False, _UNPRIVILEGED

    async def _start_reflector(self, kind: str, reflector_class: Any, replace: bool = False, **settings: Any) -> Any:
        """KubeSpawner's watch gives up after a minute without the API, and its last view would stand for ever."""
        earlier = self.reflectors.get(self._get_reflector_key(kind))
        if earlier and earlier.first_load_future.done() and (not earlier.watch_task or earlier.watch_task.done()):
            replace = True
        return await super()._start_reflector(kind, reflector_class, replace, **settings)

    async def _make_create_pod_request(self, pod: Any, request_timeout: float) -> bool:
        """KubeSpawner tries again after False. A server that a whole class asks at once may fail for a moment."""
        try:
            return bool(await super()._make_create_pod_request(pod, request_timeout))
        except ApiException as error:
            if error.status >= 500:
                return False
            raise

    async def _start(self) -> Any:
        try:
            return await super()._start()
        except ApiException as error:
            limits = {
                "owner": self.user.name,
                "cpu": self.cpu_limit,
                "memory": self.mem_limit,
                **self.extra_resource_limits,
            }
            raise await refusal(error, self.namespace, limits) from error

    async def progress(self) -> "AsyncIterator[dict[str, Any]]":
        """A pod that Kueue holds back has no event that says so. So it also asks, whenever the events pause."""
        steps, progress, said = super().progress(), 0, None
        coming = asyncio.ensure_future(steps.__anext__())
        try:
            while True:
                await asyncio.wait([coming], timeout=_ASK_S)
                if not coming.done():
                    message = await wait_of(self.namespace, self.pod_name)
                elif isinstance(coming.exception(), StopAsyncIteration):
                    return
                else:
                    step, coming = coming.result(), asyncio.ensure_future(steps.__anext__())
                    progress, message = step["progress"], step_of(step["raw_event"])
                if message and message != said:
                    said = message
                    yield {"progress": progress, "message": message}
        finally:
            coming.cancel()

    async def pod_address(self) -> "str | None":
        """As the hub's watch has it now. The address of a pod that ends may soon be another user's."""
        if not self.ready:
            return None
        await self._start_watching_pods()
        pod = self.pod_reflector.pods.get(f"{self.namespace}/{self.pod_name}")
        if not pod or not self.is_pod_running(pod) or pod["metadata"].get("labels", {}).get(OWNER) != self.user.name:
            return None
        return str(pod["status"]["podIP"])

    async def _whose(self) -> "tuple[dict[str, Any], dict[str, Any]]":
        if not (record := await record_of(self.user.name)):
            raise NotStarted(403, "You are no longer a user here.")
        if record["role"] == "viewer":
            raise NotStarted(403, "A viewer cannot start a workspace.")
        namespace = await core().read_namespace(record["tenant"])
        return record, json.loads(namespace.metadata.annotations["aictl.cluster/record"])

    async def get_options_form(self) -> str:
        record, tenant = await self._whose()
        notes = (await core().read_namespace(record["tenant"])).metadata.annotations
        form, cards = "", {"": "None"}
        if over_limit := notes.get(f"disk.aictl.cluster/{record['name']}"):
            form += f'<p class="alert alert-warning">{escape(over_limit)}</p>'
        else:
            cards |= await _cards(tenant)
        images = {"": "The one that suits the card"} | {image: image for image in _images()}
        form += _select("image", "Image", images) + _select("card", "Card", cards)
        if any(card.endswith(_SLICE) for card in cards):
            form += _select("card_memory", "Memory of a vgpu card", {gb: f"{gb} GB" for gb in await _slice_sizes()})
        if VALUES["code"]:
            form += '<p><label><input type="checkbox" name="code"> With VS Code</label></p>'
        return form

    def options_from_form(self, form: "dict[str, list[str]]") -> "dict[str, str]":
        return {key: form[key][0] for key in ("image", "card", "card_memory", "code") if key in form}

    async def load_user_options(self) -> None:
        """KubeSpawner calls this first at each start. The options may come from the API, so they are checked here."""
        (record, tenant), asked = await self._whose(), self.user_options
        name, card = record["name"], asked.get("card") or ""
        image = asked.get("image") or _default_image(card)
        if image not in _images() or (card and card not in await _cards(tenant)):
            raise NotStarted(400, "That image or card is not on offer.")
        if problem := _card_problem(image, card):
            raise NotStarted(400, f"{image} cannot use that card: {problem} Choose another image.")
        if not tenant["folder"]:
            raise NotStarted(503, "Your tenant has no folders yet. Ask the admin to run `aictl apply`.")
        model, _unused, resource = card.partition(" ")
        self.namespace, self.pod_name, self.image = record["tenant"], f"workspace-{name}", image
        self.extra_labels = {OWNER: name, KIND: "workspace"}
        self.extra_annotations = {"aictl.cluster/idle-card-minutes": str(_SETTINGS["idle_card_minutes"])}
        self.cpu_limit, self.cpu_guarantee = _SETTINGS["cpu"], _SETTINGS["cpu"] / 8
        self.mem_limit, self.mem_guarantee = f"{_SETTINGS['memory_gb']}G", f"{_SETTINGS['memory_gb'] * 256}M"
        self.extra_resource_limits = {resource: "1"} if card else {}
        if resource == _SLICE and (sizes := await _slice_sizes()):
            if (size := str(asked.get("card_memory") or sizes[0])) not in sizes:
                raise NotStarted(400, f"A slice of that size is not on offer. The sizes are {', '.join(sizes)} GB.")
            self.extra_resource_limits = {_SLICE: "1", _SLICE_MEMORY: str(int(size) * 1024)}
        self.node_selector = {_MODEL: model} if card else {}
        built_for = {"key": "kubernetes.io/arch", "operator": "In", "values": _images()[image]}
        self.node_affinity_required = [{"matchExpressions": [built_for]}] if _images()[image] else []
        identity = {"runAsUser": record["uid"], "runAsGroup": tenant["gid"], "runAsNonRoot": True}
        self.pod_security_context = identity | {"seccompProfile": {"type": "RuntimeDefault"}}
        self.working_dir = home = f"/home/{name}"
        guards = {} if resource.startswith("huawei.com/") else {"ASCEND_VISIBLE_DEVICES": "void"}
        # An image's own packages are read-only to this UID, and its changes would not outlast the pod.
        self.environment = guards | {"HOME": home, "USER": name, "SHELL": "/bin/bash", "PIP_USER": "1"}
        # So that it also starts on a home that is full.
        self.environment["JUPYTER_RUNTIME_DIR"] = "/tmp/jupyter"
        if "mlflow" in _OFFER["addons"] and tenant["mlflow"]:
            self.environment["MLFLOW_TRACKING_URI"] = "http://mlflow:5000"
        self._mount(f"home/{name}.{record['uid']}", home)
        self.init_containers: list[dict[str, Any]] = []
        if asked.get("code") and VALUES["code"]:
            await self._add_code(record)

    def _mount(self, own: str, home: str) -> None:
        self.volumes = [
            {"name": "files", "persistentVolumeClaim": {"claimName": "files"}},
            {"name": "public", "persistentVolumeClaim": {"claimName": "public", "readOnly": True}},
            {"name": "shm", "emptyDir": {"medium": "Memory"}},
            {"name": "notice", "downwardAPI": {"items": [_NOTICE]}},
        ]
        self.volume_mounts = [
            {"name": "files", "mountPath": home, "subPath": own},
            {"name": "files", "mountPath": "/shared", "subPath": "shared"},
            {"name": "public", "mountPath": "/public"},
            {"name": "shm", "mountPath": "/dev/shm"},
            {"name": "notice", "mountPath": "/notice"},
        ]

    async def _add_code(self, record: "dict[str, Any]") -> None:
        """Copied in, so that its terminal has the workspace's own Python."""
        name, mount = f"{record['name']}.workspace", {"name": "code", "mountPath": "/code"}
        secret = {"metadata": {"name": name, "labels": {OWNER: record["name"]}}}
        secret |= {"stringData": {"code": code_password(record["uid"])}}
        try:
            await core().create_namespaced_secret(self.namespace, secret)
        except ApiException as error:
            if error.status != 409:
                raise
            await core().replace_namespaced_secret(name, self.namespace, secret)
        self.environment["HASHED_PASSWORD"] = {"valueFrom": {"secretKeyRef": {"name": name, "key": "code"}}}
        self.volumes = [*self.volumes, {"name": "code", "emptyDir": {}}]
        self.volume_mounts = [*self.volume_mounts, mount]
        copy = {"name": "code", "image": VALUES["code"], "command": ["cp", "-R", "/usr/lib/code-server", "/code/"]}
        variables = [{"name": "ASCEND_VISIBLE_DEVICES", "value": ""}]
        # HAMi gives its runtime to the whole pod, which may have it only if each container has a share.
        limits = {_SLICE: "1", _SLICE_MEMORY: "1"} if _SLICE in self.extra_resource_limits else {}
        resources = {"limits": {"cpu": "1", "memory": "256Mi"} | limits, "requests": {"cpu": "10m"}}
        own = {"env": variables, "volumeMounts": [mount], "securityContext": _UNPRIVILEGED, "resources": resources}
        self.init_containers = [copy | own]
