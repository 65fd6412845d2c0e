"""A workspace: a pod in its user's tenant, under that user's UID, with the same folders as a job."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

import aictl_choices as choices
from aictl_choices import MODEL, SLICE, SLICE_MEMORY
from aictl_cluster import KIND, OWNER, VALUES, core, open_tenants, record_of, secret_key, working_in
from aictl_waits import NotStarted, refusal, step_of, wait_of
from kubernetes_asyncio.client.rest import ApiException
from kubespawner import KubeSpawner

JUPYTER_PORT, CODE_PORT = 8888, 8890
_ASK_S = 5
_SETTINGS, _OFFER = VALUES["workspaces"], VALUES["offer"]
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

    async def _whose(self) -> "tuple[dict[str, Any], dict[str, dict[str, Any]]]":
        if not (record := await record_of(self.user.name)):
            raise NotStarted(403, "You are no longer a user here.")
        if not working_in(record):
            raise NotStarted(403, "A viewer cannot start a workspace.")
        if not (tenants := await open_tenants(record)):
            raise NotStarted(403, "Your classes have ended. Your files are kept, and `aictl files get` fetches them.")
        return record, tenants

    async def get_options_form(self) -> str:
        record, tenants = await self._whose()
        return str(await choices.form(record["name"], tenants, self.user_options.get("tenant")))

    def options_from_form(self, form: "dict[str, list[str]]") -> "dict[str, str]":
        return {key: form[key][0] for key in ("tenant", "image", "card", "card_memory", "code") if key in form}

    async def load_user_options(self) -> None:
        """KubeSpawner calls this first at each start. The options may come from the API, so they are checked here."""
        (record, tenants), asked = await self._whose(), self.user_options
        if not (tenant := tenants.get(str(asked.get("tenant") or next(iter(tenants))))):
            raise NotStarted(403, "You cannot work in that class. Choose another.")
        name, card = record["name"], asked.get("card") or ""
        image, images = asked.get("image") or choices.default_image(card), choices.images(tenant)
        if image not in images or (card and card not in await choices.cards([tenant])):
            raise NotStarted(400, f"That image or card is not on offer in {choices.title_of(tenant)}.")
        if problem := choices.card_problem(images[image].base, card):
            raise NotStarted(400, f"{images[image].label} cannot use that card: {problem} Choose another image.")
        if not tenant["folder"]:
            raise NotStarted(503, "Your tenant has no folders yet. Ask the admin to run `aictl apply`.")
        model, _unused, resource = card.partition(" ")
        self.namespace, self.pod_name, self.image = tenant["name"], f"workspace-{name}", image
        self.extra_labels = {OWNER: name, KIND: "workspace"}
        self.extra_annotations = {"aictl.cluster/idle-card-minutes": str(_SETTINGS["idle_card_minutes"])}
        self.cpu_limit, self.cpu_guarantee = _SETTINGS["cpu"], _SETTINGS["cpu"] / 8
        self.mem_limit, self.mem_guarantee = f"{_SETTINGS['memory_gb']}G", f"{_SETTINGS['memory_gb'] * 256}M"
        self.extra_resource_limits = {resource: "1"} if card else {}
        if resource == SLICE and (sizes := await choices.slice_sizes()):
            if (size := str(asked.get("card_memory") or sizes[0])) not in sizes:
                raise NotStarted(400, f"A slice of that size is not on offer. The sizes are {', '.join(sizes)} GB.")
            self.extra_resource_limits = {SLICE: "1", SLICE_MEMORY: str(int(size) * 1024)}
        self.node_selector = {MODEL: model} if card else {}
        built_for = {"key": "kubernetes.io/arch", "operator": "In", "values": images[image].architectures}
        self.node_affinity_required = [{"matchExpressions": [built_for]}] if images[image].architectures else []
        identity = {"runAsUser": record["uid"], "runAsGroup": tenant["gid"], "runAsNonRoot": True}
        self.pod_security_context = identity | {"seccompProfile": {"type": "RuntimeDefault"}}
        self.working_dir = home = f"/home/{name}"
        guards = {} if resource.startswith("huawei.com/") else {"ASCEND_VISIBLE_DEVICES": "void"}
        # An image's own packages are read-only to this UID, and its changes would not outlast the pod.
        self.environment = guards | {"HOME": home, "USER": name, "SHELL": "/bin/bash", "PIP_USER": "1"}
        # pip finds the site's own packages there, unless its user has told it otherwise.
        self.environment["XDG_CONFIG_DIRS"] = "/public/python-packages/config:/etc/xdg"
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
        limits = {SLICE: "1", SLICE_MEMORY: "1"} if SLICE in self.extra_resource_limits else {}
        resources = {"limits": {"cpu": "1", "memory": "256Mi"} | limits, "requests": {"cpu": "10m"}}
        own = {"env": variables, "volumeMounts": [mount], "securityContext": _UNPRIVILEGED, "resources": resources}
        self.init_containers = [copy | own]
