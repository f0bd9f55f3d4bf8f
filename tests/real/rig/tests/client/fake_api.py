"""Runs a command beside a small API server that misbehaves as told, and a CONNECT proxy for it.

    fake_api.py FOLDER COMMAND...

FOLDER has case.json, which `Case` of client_support.py describes. What the command
printed, and what the servers saw, goes to standard output. Run it in a private network.
"""

import base64
import contextlib
import hmac
import json
import os
import socket
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from time import sleep

PORT, PROXY_PORT = 8443, 3128
NODE = "/api/v1/nodes/worker"
CONFIG_MAPS = "/api/v1/namespaces/kube-system/configmaps"
CLUSTER = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nkubernetesVersion: v1.34.3\n"
KUBELET = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\ncgroupDriver: systemd\n"
FLOOD_MIB = 256

case = {}
seen = {"requests": [], "tunnels": [], "flooded_mib": 0}
node = {
    "apiVersion": "v1",
    "kind": "Node",
    "metadata": {"name": "worker", "uid": "1", "resourceVersion": "1", "labels": {"theirs": "old"}},
    "spec": {},
}


def merge(target, patch):
    for key, value in patch.items():
        if value is None:
            target.pop(key, None)
        elif isinstance(value, dict):
            merge(target.setdefault(key, {}), value)
        else:
            target[key] = value


def change_node(patch):
    merge(node, patch)
    node["metadata"]["resourceVersion"] = str(int(node["metadata"]["resourceVersion"]) + 1)


def cluster_info():
    def encode(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=").decode()

    data = {"kubeconfig": case["cluster_info"]}
    if case["signed_with"]:
        name, secret = case["signed_with"].split(".")
        header = encode(f'{{"alg":"HS256","kid":"{name}"}}'.encode())
        signed = f"{header}.{encode(data['kubeconfig'].encode())}".encode()
        data[f"jws-kubeconfig-{name}"] = f"{header}..{encode(hmac.digest(secret.encode(), signed, 'sha256'))}"
    return {"data": data}


class Api(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def setup(self):
        if case["stalls_handshake"]:
            self.stall()
        self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        super().setup()

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()

    def answer(self, status, content=None, **headers):
        failure = {
            "kind": "Status",
            "status": "Failure",
            "code": status,
            "message": f"made-up fault {status}",
        }
        body = content if isinstance(content, bytes) else json.dumps(content or failure).encode()
        self.begin(status, {"Content-Length": len(body)} | headers)
        self.wfile.write(body)

    def do_GET(self):
        self.path = self.path.partition("?")[0]
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seen["requests"].append({"method": self.command, "path": self.path, "headers": dict(self.headers)})
        faults = case["faults"].get(self.command) or [None]
        # The last one repeats.
        fault = faults.pop(0) if len(faults) > 1 else faults[0]
        if isinstance(fault, int):
            self.answer(fault, **({"Retry-After": 1} if fault == 429 else {}))
        else:
            getattr(self, fault or "serve")()

    do_PATCH = do_PUT = do_POST = do_DELETE = do_GET

    def serve(self):
        if self.command == "GET":
            content = {
                "/version": {"major": "1", "minor": "34", "gitVersion": "v1.34.3"},
                "/readyz": b"ok",
                "/discovery.conf": case["cluster_info"].encode(),
                "/api/v1/namespaces/kube-public/configmaps/cluster-info": cluster_info(),
                f"{CONFIG_MAPS}/kubeadm-config": {"data": {"ClusterConfiguration": CLUSTER}},
                f"{CONFIG_MAPS}/kubelet-config": {"data": {"kubelet": KUBELET}},
                NODE: node,
            }.get(self.path)
            return self.answer(200 if content else 404, content)
        if (self.path, self.headers["Content-Type"]) != (NODE, "application/merge-patch+json"):
            return self.answer(415)
        patch = json.loads(self.body)
        if patch.get("metadata", {}).get("resourceVersion") not in (
            None,
            node["metadata"]["resourceVersion"],
        ):
            return self.answer(409)
        change_node(patch)
        return self.answer(200, node)

    def race(self):
        """Someone else's change arrives first."""
        taints = [{"key": "theirs", "effect": "NoSchedule"}]
        change_node({"metadata": {"labels": {"theirs": "new", "added": "too"}}, "spec": {"taints": taints}})
        self.serve()

    def stall(self):
        threading.Event().wait()

    def trickle(self):
        self.begin(200, {"Content-Length": 100000})
        while True:
            self.wfile.write(b" ")
            sleep(0.2)

    def hang_up(self):
        self.close_connection = True

    def cut_off(self):
        """What arrives is valid JSON, so only its length shows the fault."""
        body = json.dumps(node).encode()
        self.begin(200, {"Content-Length": len(body) + 100})
        self.wfile.write(body)
        self.close_connection = True

    def flood(self):
        self.begin(200, {"Connection": "close"})
        for seen["flooded_mib"] in range(FLOOD_MIB + 1):
            self.wfile.write(b" " * 2**20)
        self.wfile.write(json.dumps(node).encode())

    def web_page(self):
        self.answer(200, b"<html>Sign in</html>")

    def redirect(self):
        self.answer(307, Location=f"https://{self.headers['Host']}/elsewhere")


class Proxy(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        """Every tunnel leads to the server above, whatever it asks for."""
        seen["tunnels"].append({"target": self.path, "headers": dict(self.headers)})
        if case["stalls_tunnel"]:
            threading.Event().wait()
        with socket.create_connection(("127.0.0.1", PORT)) as server:
            self.send_response(200)
            self.end_headers()
            threading.Thread(target=relay, args=(server, self.connection), daemon=True).start()
            relay(self.connection, server)


def relay(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


class Server(ThreadingHTTPServer):
    address_family = socket.AF_INET6

    def server_bind(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)


def main():
    folder = Path(sys.argv[1])
    case.update(json.loads((folder / "case.json").read_text()))
    api, proxy = Server(("::", PORT), Api), Server(("::", PROXY_PORT), Proxy)
    api.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    api.tls.load_cert_chain(folder / "server.pem")
    for server in (api, proxy):
        threading.Thread(target=server.serve_forever, daemon=True).start()
    done = subprocess.run(
        sys.argv[2:], env=os.environ | case["env"], capture_output=True, text=True, timeout=200, check=False
    )
    json.dump(
        seen | {"node": node, "status": done.returncode, "out": done.stdout, "err": done.stderr}, sys.stdout
    )
    sys.stdout.flush()
    # A normal exit aborts if a server's thread is still printing why its client hung up.
    os._exit(0)


if __name__ == "__main__":
    main()
