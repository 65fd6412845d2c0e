"""Collects each assignment when its deadline has come. The control host that leads the queues does it."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable, Mapping

from ansible_collections.aictl.cluster.plugins.module_utils.kube.api import Api
from ansible_collections.aictl.cluster.plugins.module_utils.kube.informer import logging_errors
from ansible_collections.aictl.cluster.plugins.module_utils.kube.items import Item
from ansible_collections.aictl.cluster.plugins.module_utils.services.files import assignments
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.callers import Class
from ansible_collections.aictl.cluster.plugins.module_utils.services.files.stream import FilesError

PATH = f"/api/v1/configmaps?{assignments.SELECTOR}"
_AGAIN_S = 30


class Deadlines:
    def __init__(self, address: str) -> None:
        self._address = address
        # By the ConfigMap's uid and the deadline. Each has a thread, as a share can hang.
        self._threads: dict[tuple[str, float], threading.Thread] = {}

    def _collect(self, namespace: Item, record: Item) -> None:
        with logging_errors(f"collecting {record['name']} of {namespace['metadata']['name']}"):
            try:
                assignments.collect(Api(self._address), Class.of(namespace), record, record["due"])
            except FilesError as error:
                print(f"{record['name']} was not collected: {error}", flush=True)
        time.sleep(_AGAIN_S)

    def keep(self, config_maps: Iterable[Item], tenants: Mapping[str, Item]) -> None:
        self._threads = {key: thread for key, thread in self._threads.items() if thread.is_alive()}
        for item in config_maps:
            try:
                record = assignments.assignment_in(item)
            except FilesError:
                continue
            key, namespace = (item["metadata"]["uid"], record["due"]), tenants.get(item["metadata"]["namespace"])
            is_due = record["due"] and record["due"] <= time.time() and record["collected_due"] != record["due"]
            if is_due and namespace and key not in self._threads:
                self._threads[key] = threading.Thread(target=self._collect, args=(namespace, record), daemon=True)
                self._threads[key].start()
