"""JupyterHub insists on a proxy. The gateway asks the hub about each request, so this one only remembers its routes."""

from typing import Any

from jupyterhub.proxy import Proxy


class GatewayProxy(Proxy):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.should_start = False
        self._routes: dict[str, dict[str, Any]] = {}

    async def add_route(self, routespec: str, target: str, data: "dict[str, Any]") -> None:
        self._routes[routespec] = {"routespec": routespec, "target": target, "data": data}

    async def delete_route(self, routespec: str) -> None:
        self._routes.pop(routespec, None)

    async def get_all_routes(self) -> "dict[str, dict[str, Any]]":
        return dict(self._routes)
