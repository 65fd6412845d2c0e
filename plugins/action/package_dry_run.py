"""Has a host try its package transactions; see the module of this name."""

import base64
import zlib
from typing import Any

from aictl.cluster.preflight import Problem
from ansible_collections.aictl.cluster.plugins.plugin_utils.action import Result, failure
from ansible_collections.aictl.cluster.plugins.plugin_utils.direct_modules import ReadingAction
from ansible_collections.aictl.cluster.plugins.plugin_utils.this_run import this_run

_MODULE = "aictl.cluster.package_dry_run"
_BY_HAND = "Settle that conflict on the host by hand, or check that the package sources are those of its release."
_NEW_BUNDLE = (
    "Run `aictl bundle survey`, build a delta with the lists that it saves, and load it. "
    "If the host has a package that stands in the way, remove that by hand."
)


class ActionModule(ReadingAction):
    def _dry_run(self, variables: dict[str, Any], index: str, wanted: dict[str, Any] | None) -> Result:
        from aictl.bundle.repository import index_files
        from aictl.bundle.store import Store

        contents = index_files(Store(), index)
        files = {name: base64.b64encode(zlib.compress(content)).decode() for name, content in contents.items()}
        return self.module(variables, _MODULE, transactions=[{"wanted": wanted}], files=files)

    def _dry_run_resolved_again(self, variables: dict[str, Any], transaction: dict[str, Any], installed: str) -> Result:
        from aictl.bundle.build import store_of
        from aictl.bundle.repository import Repository

        site = this_run().intent.site
        repository = Repository.from_description(store_of(site), site, transaction["repository"])
        resolved = repository.resolve_again(installed, this_run().holder["id"])
        versions = resolved["versions"]
        wanted = {name: version and versions.get(name, version) for name, version in transaction["wanted"].items()}
        return self._dry_run(variables, resolved["index"], wanted)

    def act(self, variables: dict[str, Any]) -> Result:
        host, offline = variables["inventory_hostname"], bool(this_run().intent.site.bundles)
        transactions = this_run().state.read()["package_transactions"][host]
        checked = self.module(variables, _MODULE, transactions=[{"wanted": own["wanted"]} for own in transactions])
        if "pending" not in checked:
            return checked
        updates: list[str] = []
        for transaction, pending in zip(transactions, checked["pending"], strict=True):
            result = self._dry_run(variables, transaction["index"], transaction["wanted"]) if pending else {}
            if "problem" in result and not offline:
                result = self._dry_run_resolved_again(variables, transaction, str(result["installed"]))
            if result.get("failed"):
                return result
            if "problem" in result:
                return failure([Problem(host, result["problem"], _NEW_BUNDLE if offline else _BY_HAND)])
            updates += result.get("updates", [])
        return {"updates": updates}
