"""JupyterHub's settings."""

import sys

import aictl_gateway
import aictl_pages
from aictl_cluster import NAMESPACE, VALUES, secret_key
from aictl_login import Login
from aictl_proxy import GatewayProxy
from aictl_spawner import Workspace

c = get_config()  # type: ignore[name-defined]  # noqa: F821

c.JupyterHub.authenticator_class = Login
c.JupyterHub.spawner_class = Workspace
c.JupyterHub.proxy_class = GatewayProxy
c.JupyterHub.extra_handlers = aictl_gateway.HANDLERS + aictl_pages.HANDLERS
c.JupyterHub.template_paths = ["/settings"]
c.JupyterHub.template_vars = {"addons": VALUES["offer"]["addons"]}
c.JupyterHub.hub_bind_url = "http://:8081"
c.JupyterHub.hub_connect_url = f"http://workspaces.{NAMESPACE}:8081"
c.JupyterHub.cookie_secret = secret_key("cookies")
c.JupyterHub.tornado_settings = {"cookie_options": {"secure": True, "samesite": "Lax"}}
# So that no page on another port, or under a neighbouring name, can set a login cookie that hides the hub's.
c.JupyterHub.cookie_host_prefix_enabled = True
c.JupyterHub.cleanup_servers = False
c.CryptKeeper.keys = [secret_key("state")]

idle = [sys.executable, "-m", "jupyterhub_idle_culler", "--url=http://127.0.0.1:8081/hub/api", "--cull-every=60"]
c.JupyterHub.services = [{"name": "idle", "command": [*idle, f"--timeout={60 * VALUES['workspaces']['idle_minutes']}"]}]
c.JupyterHub.load_roles = [
    {
        "name": "idle",
        "services": ["idle"],
        "scopes": ["list:users", "read:users:activity", "read:servers", "delete:servers"],
    },
    # Classmates can read a pod's variables, so its token must not open the workspace.
    {"name": "server", "scopes": ["users:activity!user"]},
]
