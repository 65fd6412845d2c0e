"""HAMi's webhook and scheduler for one node, by Project-HAMi/HAMi v2.10.0. It runs in the lab's network.

Its arguments are a folder with a certificate and a kubeconfig, the node, its cards, each card's MiB, and the policy.
"""

import base64
import json
import ssl
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import yaml

from aictl.clients.kubernetes import Api, path_of

PORT, SCHEDULER, ALLOCATED = 8444, "hami-scheduler", "hami.io/vgpu-devices-allocated"
COUNT, MEMORY = "nvidia.com/vgpu", "nvidia.com/gpumem"


def limits_of(pod):
    return pod["spec"]["containers"][0]["resources"].get("limits", {})


def mutation(pod):
    """pkg/scheduler/webhook.go: Handle. pkg/device/nvidia/device.go: MutateAdmission, mutateContainerResource."""
    if pod["spec"].get("schedulerName") != "default-scheduler" or not limits_of(pod).keys() & {COUNT, MEMORY}:
        return []
    values = {"/spec/schedulerName": SCHEDULER, "/spec/runtimeClassName": "nvidia"}
    values["/spec/containers/0/resources/limits"] = {COUNT: "1"} | limits_of(pod)
    return [{"op": "add", "path": path, "value": value} for path, value in values.items()]


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        patch = base64.b64encode(json.dumps(mutation(review["request"]["object"])).encode()).decode()
        response = {"uid": review.pop("request")["uid"], "allowed": True, "patchType": "JSONPatch", "patch": patch}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(review | {"response": response}).encode())


def allocation(pod, used, card_mib, policy):
    """device.go: GenerateResourceRequests gives a whole card where no memory is named, and Fit wants a card for
    each slice. pkg/scheduler/policy/gpu_policy.go: binpack takes the fullest. pkg/device/devices.go has the format.
    """
    wanted, mib = int(limits_of(pod)[COUNT]), int(limits_of(pod).get(MEMORY, 0)) or card_mib
    able = sorted((card for card in used if card_mib - used[card] >= mib), key=used.get, reverse=policy == "binpack")
    return "".join(f"{card},NVIDIA,{mib},0:" for card in able[:wanted]) + ";" if len(able) >= wanted else None


def schedule(api, node, cards, card_mib, policy):
    pods = [pod for pod in api.items("/api/v1/pods") if pod["spec"]["schedulerName"] == SCHEDULER]
    used = {f"GPU-{number}": 0 for number in range(cards)}
    for pod in (pod for pod in pods if pod["status"]["phase"] in ("Pending", "Running")):
        for entry in pod["metadata"].get("annotations", {}).get(ALLOCATED, "").split(":")[:-1]:
            used[entry.split(",")[0]] += int(entry.split(",")[2])
    for pod in (pod for pod in pods if not pod["spec"].get("nodeName")):
        if devices := allocation(pod, used, card_mib, policy):
            metadata = {"name": pod["metadata"]["name"], "annotations": {ALLOCATED: devices}}
            api.ask("POST", f"{path_of(pod)}/binding", {"metadata": metadata, "target": {"name": node}})
            return


def main(folder, node, cards, card_mib, policy):
    config = yaml.safe_load(Path(folder, "kubeconfig").read_text())
    api = Api(config["clusters"][0]["cluster"], config["users"][0]["user"])
    server, context = ThreadingHTTPServer(("", PORT), Webhook), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(Path(folder, "chain.pem"), Path(folder, "key.pem"))
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    while True:
        schedule(api, node, int(cards), int(card_mib), policy)
        time.sleep(0.5)


if __name__ == "__main__":
    main(*sys.argv[1:])
