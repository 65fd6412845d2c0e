"""Each user's own origin, served models' keys, and a site's own certificate, with the real nginx, hub and browser."""

import http.client
import json
import re
import shutil
import ssl
from types import SimpleNamespace
from urllib.parse import urljoin, urlsplit

import pytest
import yaml

from aictl.engine.dial import dial
from aictl.lab.lifecycle import existing_lab
from aictl.site.load import load_site
from aictl.site.web import PAGE_PORTS
from aictl.site.yaml.editor import Editor
from certificates import write_certificate
from lab_browser import browser_page, log_in
from lab_hub import HubSession
from lab_queues import marked_as_shared
from lab_site import needs_lab, until
from lab_students import SMALL, Student
from tiny_model import tiny_model

pytestmark = [needs_lab, pytest.mark.in_order, pytest.mark.full, pytest.mark.usefixtures("share")]
VIP, SECOND, NAME, PASSWORD = "192.0.2.10", "192.0.2.9", "ai.example.test", "correct horse"
PLATFORM = {
    "scheduler": "kubernetes",
    "addons": ["workspaces", "registry", "serve"],
    "workspaces": {"cpu": "1", "memory_gb": "2"},
}
# A student's own server, on the port that the gateway takes for VS Code's.
ECHO = """
import http.server, json
class Echo(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Set-Cookie", "planted=1; Path=/")
        self.end_headers()
        self.wfile.write(json.dumps({key.lower(): value for key, value in self.headers.items()}).encode())
    do_POST = do_GET
http.server.ThreadingHTTPServer(("", 8890), Echo).serve_forever()
"""
OPEN_SOCKET = """url => new Promise(done => {
  const socket = new WebSocket(url);
  socket.onopen = () => done("open");
  socket.onerror = () => done("refused");
})"""


def send(site, url, method="GET", to=None, ca=None, **headers):
    """One request, with its path as it is written. `to` stands in for DNS."""
    parts = urlsplit(url)
    context = ssl.create_default_context(cafile=ca) if ca else ssl._create_unverified_context()
    plain = dial(load_site(site.folder), *(to or (parts.hostname, parts.port or 443)), timeout=60)
    connection = http.client.HTTPConnection(parts.netloc)
    with context.wrap_socket(plain, server_hostname=parts.hostname) as connection.sock:
        headers = {key.replace("_", "-"): value for key, value in headers.items()}
        connection.request(method, url.partition(parts.netloc)[2], headers={"Host": parts.netloc} | headers)
        response = connection.getresponse()
        text = "" if response.status == 101 else response.read().decode()
    return SimpleNamespace(status=response.status, headers=response.headers, text=text)


def cookies_of(*sessions):
    """All of them, as a browser sends them where the pages and the hub have one address."""
    return "; ".join(f"{cookie.name}={cookie.value}" for session in sessions for cookie in session.cookies)


def put_platform(site, platform):
    (editor := Editor(site.folder / "cluster.yml")).put(("platform",), platform)
    editor.save()


@pytest.fixture(scope="module")
def classroom(site):
    was_on = "workspaces" in load_site(site.folder).platform.addons
    if not was_on:
        put_platform(site, PLATFORM)
        site.run("lab", "up")
        site.apply()
    site.json("tenant", "create", "origins", "--no-mlflow")
    for name in ("ada", "ben"):
        site.json("user", "add", name, "--tenant=origins")
        site.run("user", "passwd", name, stdin=f"{PASSWORD}\n")
    yield
    site.do("tenant", "delete", "origins", "--evict-jobs", "--delete-data")
    if not was_on:
        put_platform(site, {"scheduler": "kubernetes", "addons": []})
        site.apply()


@pytest.fixture(scope="module")
def sessions(site, classroom):
    found = [HubSession(site, name) for name in ("ada", "ben")]
    for session in found:
        assert session.logs_in(PASSWORD)
        session.ask("/hub/spawn", "POST", {"card": ""})
    for session in found:
        session.open_workspace()
    start = 'python -c "$0" >/dev/null 2>&1 &'
    site.kubectl("exec", "workspace-ada", "--namespace=origins", "--", "sh", "-c", start, ECHO)
    until(lambda: found[0].ask("/hub/apps/vscode/")[0], "her own server answers", 60)
    return found


def test_each_student_has_an_origin_that_opens_to_nobody_else(site, sessions):
    ada, ben = sessions
    assert len({ada.url, ada.origin, ben.origin}) == 3
    ada.write("mine.txt", "mine")
    file = f"{ada.origin}/user/ada/files/mine.txt"
    assert send(site, file, Cookie=cookies_of(ada)).text == "mine"
    renamed = cookies_of(ben).replace(str(urlsplit(ben.origin).port), str(urlsplit(ada.origin).port))
    for cookies in ("", cookies_of(ben), renamed):
        assert "/hub/gateway/login?" in send(site, file, Cookie=cookies).headers["Location"]
    with pytest.raises(OSError, match="403"):
        ben.opener.open(file)
    assert ben.read("mine.txt") == ""


def test_the_port_follows_the_uid_and_is_open_on_each_control_host(site, sessions):
    ada, _ = sessions
    (uid,) = (user["uid"] for user in site.json("user", "list")["users"] if user["name"] == "ada")
    assert (port := urlsplit(ada.origin).port) == 21000 + uid - 70001
    for host in ("192.0.2.11", "192.0.2.12", "192.0.2.13"):
        assert send(site, f"{ada.origin}/user/ada/api/status", to=(host, port), Cookie=cookies_of(ada)).status == 200


def test_the_hubs_address_serves_nothing_of_a_workspace(site, sessions):
    ada, _ = sessions
    for path in ("/user/ada/files/mine.txt", "/%75ser/ada/files/mine.txt", "/hub/../user/ada/lab", "/hub/apps/vscode/"):
        assert send(site, ada.url + path, Cookie=cookies_of(ada)).status in (302, 404), path
    assert send(site, f"{ada.url}/hub/gateway/admit/vscode", Cookie=cookies_of(ada)).status == 404
    assert ada.read("mine.txt") == "mine"


def test_a_page_sees_only_its_own_cookie_and_sets_none(site, sessions):
    answer = send(site, f"{sessions[0].origin}/apps/vscode/", Cookie=cookies_of(*sessions))
    assert re.fullmatch(r"code-server-session=\w+", json.loads(answer.text)["cookie"])
    assert not [cookie.name for session in sessions for cookie in session.cookies if cookie.value in answer.text]
    assert "Set-Cookie" not in answer.headers


def test_another_origin_may_only_link_to_a_page_or_to_the_hub(site, sessions):
    ada, ben = sessions
    socket = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec_WebSocket_Version": "13"}
    socket |= {"Sec_WebSocket_Key": "c2l4dGVlbiBieXRlcyAuLg==", "Cookie": cookies_of(ada)}
    events = f"{ada.origin}/user/ada/api/events/subscribe"
    assert [send(site, events, Origin=own, **socket).status for own in (ada.origin, ben.origin)] == [101, 403]
    for url in (f"{ada.origin}/apps/vscode/", f"{ada.url}/hub/home"):
        own = {"Cookie": cookies_of(ada), "Sec_Fetch_Site": "same-site"}
        assert send(site, url, Sec_Fetch_Mode="navigate", Sec_Fetch_Dest="document", **own).status == 200
        for method, target in (("GET", "iframe"), ("GET", "script"), ("GET", "empty"), ("POST", "document")):
            assert "nginx" in send(site, url, method, Sec_Fetch_Dest=target, **own).text, (url, method, target)
        assert "nginx" in send(site, url, "POST", Cookie=cookies_of(ada), Origin=ben.origin).text


def test_a_link_cannot_bring_one_students_page_into_anothers_browser(site, sessions):
    ada, ben = sessions
    asked = send(site, f"{ada.origin}/hub/gateway/login?/user/ada/lab").headers["Location"]
    link = send(site, asked, Cookie=cookies_of(ada)).headers["Location"]
    assert link.startswith(f"{ada.origin}/hub/gateway/enter?code=")
    answer = send(site, link, Cookie=cookies_of(ben))
    assert (answer.status, answer.headers["Set-Cookie"]) == (403, None)


def test_a_program_opens_a_workspace_with_a_token_and_the_pods_own_token_does_not(site, sessions):
    ada, _ = sessions
    token = json.loads(ada.ask("/hub/api/users/ada/tokens", "POST", body={"note": "IDE"})[1])["token"]
    status = f"{ada.origin}/user/ada/api/status"
    assert send(site, status, Authorization=f"token {token}").status == 200
    assert send(site, f"{status}?token={token}").status == 200
    assert send(site, f"{status}?token={token}", Sec_Fetch_Site="none").status == 302
    pods_own = site.kubectl("exec", "workspace-ada", "--namespace=origins", "--", "sh", "-c", "echo $JPY_API_TOKEN")
    assert re.fullmatch(r"\w{32}", pods_own.strip())
    assert send(site, f"{ada.origin}/apps/vscode/", Authorization=f"token {pods_own.strip()}").status == 302


def test_in_a_shared_browser_a_students_script_does_not_reach_a_classmates_workspace(site, sessions):
    ada, ben = sessions
    with browser_page(site, ada.url) as page:
        log_in(page, "ben", PASSWORD)
        page.goto("/user/ben/lab?reset")
        page.locator(".jp-LauncherCard[data-category=Notebook]").first.click()
        page.wait_for_selector(".jp-StatusBar-TextItem:has-text('Idle')")
        page.locator(".jp-Notebook:visible .cm-content").first.fill("print('is', 6 * 7)")
        page.keyboard.press("Shift+Enter")
        page.wait_for_selector(".jp-OutputArea-output:has-text('is 42')")
        assert page.url.startswith(f"{ben.origin}/")
        events = f"{ben.origin}/user/ben/api/events/subscribe".replace("https", "wss")
        assert page.evaluate(OPEN_SOCKET, events) == "open"
        page.evaluate("localStorage.setItem('draft', 'his')")
        # He leaves without logging out, and his page's cookie stays.
        page.context.clear_cookies(name=re.compile("jupyterhub|_xsrf"))
        page = page.context.new_page()
        log_in(page, "ada", PASSWORD)
        page.goto("/hub/apps/vscode/")
        assert page.url == f"{ada.origin}/apps/vscode/"
        assert page.evaluate("[localStorage.getItem('draft'), document.cookie]") == [None, ""]
        assert page.evaluate(OPEN_SOCKET, events) == "refused"
        post = "url => fetch(url, {method: 'POST', mode: 'no-cors', credentials: 'include'}).catch(() => null)"
        page.evaluate(post, f"{ben.origin}/user/ben/api/terminals")
        assert ben.ask("/user/ben/api/terminals")[1] == "[]"


def test_the_hub_still_follows_workspaces_after_its_watch_has_given_up(site, sessions):
    """As in a long outage of the API, which here is for the hub and this tenant alone."""
    _, ben = sessions

    def failures():
        return site.kubectl("logs", "deployment/workspaces", "--namespace=aictl-platform").count("never recovered")

    before = failures()
    site.kubectl("delete", "rolebinding/aictl-hub", "--namespace=origins")
    # One watch is of pods, and one of events.
    until(lambda: failures() >= before + 2, "the watches have given up", 180, 5)
    site.json("tenant", "sync")
    ben.ask("/hub/api/users/ben/server", "DELETE")
    until(lambda: not json.loads(ben.ask("/hub/api/users/ben")[1])["pending"], "it has stopped", 60, 2)
    ben.start_workspace()


def test_the_start_page_says_why_a_workspace_is_refused_or_waits(site, sessions):
    site.json("user", "add", "cai", "--tenant=origins")
    site.run("user", "passwd", "cai", stdin=f"{PASSWORD}\n")
    assert "fits 2 workspaces at once" in str(site.json("tenant", "edit", "origins", "--cpu=2")["warnings"])
    (tenant,) = (own for own in site.json("tenant", "list")["tenants"] if own["name"] == "origins")
    assert tenant["used"]["cpu"] == "2"
    with browser_page(site, load_site(site.folder).platform.info["url"]) as page:

        def start_and_read(text):
            page.goto("/hub/spawn")
            page.click("form#spawn_form [type=submit]")
            page.wait_for_selector(f"text={text}")
            assert "HTTP" not in page.inner_text("body")

        log_in(page, "cai", PASSWORD)
        start_and_read(
            "it needs 1 of cpu, and the tenant's quota has 0 of 2 left. In the tenant, ada holds 1, ben holds 1."
        )
        site.json("tenant", "edit", "origins", "--cpu=16")
        site.kubectl("cordon", "--selector=kubernetes.io/os")
        try:
            start_and_read("Your workspace is waiting: no node that suits it can take it now.")
        finally:
            site.kubectl("uncordon", "--selector=kubernetes.io/os")
        page.wait_for_url("**/user/cai/lab**", timeout=600_000)
    site.do("user", "remove", "cai", "--evict-jobs")


def test_a_workspace_asks_for_the_slice_that_its_student_has_chosen(site, sessions):
    site.json("user", "add", "dee", "--tenant=origins")
    site.run("user", "passwd", "dee", stdin=f"{PASSWORD}\n")
    site.json("tenant", "edit", "origins", "--card-memory=8")
    with marked_as_shared(site, "gpu02"), browser_page(site, load_site(site.folder).platform.info["url"]) as page:
        log_in(page, "dee", PASSWORD)
        page.goto("/hub/spawn")
        page.select_option("select[name=card]", "L40S nvidia.com/vgpu")
        page.select_option("select[name=card_memory]", label="4 GB")
        page.click("form#spawn_form [type=submit]")
        (own,) = until(lambda: site.json("workspace", "list", "--user=dee")["workspaces"], "it has a pod", 60)
        assert (own["cards"], own["card_memory_gb"]) == ({"nvidia.com/vgpu": 1}, 4)
    site.do("user", "remove", "dee", "--evict-jobs")


def test_a_workspace_that_the_teacher_has_stopped_starts_again_with_its_files(site, sessions):
    _, ben = sessions
    ben.write("homework.txt", "done")
    site.json("user", "add", "tess", "--tenant=origins", "--role=admin")
    tess = Student(site, "tess")
    assert [own["user"] for own in tess.json("workspace", "list", "--all")["workspaces"]] == ["ada", "ben"]
    tess.run("workspace", "stop", "ben", "--yes")
    until(lambda: not json.loads(ben.ask("/hub/api/users/ben")[1])["servers"], "the hub has noticed", 120, 2)
    ben.start_workspace()
    assert ben.read("homework.txt") == "done"


def test_a_logout_closes_the_page(site, sessions):
    _, ben = sessions
    cookies, status = cookies_of(ben), f"{ben.origin}/user/ben/api/status"
    assert send(site, status, Cookie=cookies).status == 200
    assert ben.ask("/user/ben/logout")[0] == "/hub/login"
    until(lambda: send(site, status, Cookie=cookies).status == 302, "the cookie opens nothing", 60, 2)


def test_each_path_of_a_model_needs_its_key_at_the_gateway_and_at_the_pod(site, classroom):
    (share,) = existing_lab(site.folder).shares.glob("*/public")
    (share / "tiny").mkdir(exist_ok=True)
    shutil.copy(tiny_model() / "model.gguf", share / "tiny")
    ada = Student(site, "ada")
    served = ada.json("serve", "start", "chat", "--model=/public/tiny/model.gguf", "--cpu=0.5", "--memory=1Gi")
    url, key = served["url"], f"Bearer {served['key']}"
    assert url.startswith("https://127.0.0.1:")
    until(lambda: send(site, f"{url}/models", Authorization=key).status == 200, "it serves", 300, 2)
    for path in ("models", "health"):
        assert [send(site, f"{url}/{path}", Authorization=own).status for own in ("", "Bearer sk-wrong")] == [401, 401]
    for path in ("../props", "%2e%2e/props", "..%2fprops", "%252e%252e/props", "x/../../props", "models%0a", "a%3f/b"):
        assert send(site, f"{url}/{path}", Authorization=key).status == 404, path
    (pod,) = site.get("pods", "--namespace=origins", "--selector=aictl.cluster/kind=serve")["items"]
    # Its own node is let in by every pod network.
    probe = f"""
import http.client
paths = ["/health", "/", "/models", "/v1/models", "/props", "/health/../models"]
for port, path in [*((8000, path) for path in paths), (8001, "/")]:
    try:
        (connection := http.client.HTTPConnection("{pod["status"]["podIP"]}", port, timeout=10)).request("GET", path)
        print(connection.getresponse().status)
    except OSError:
        print("closed")
"""
    said = site.run("ssh", pod["spec"]["nodeName"], "--", "python3", stdin=probe).stdout
    assert said.split() == ["200", *["401"] * 5, "closed"]
    assert "--- serve-ada-chat" in ada.run("serve", "logs", "chat").stdout
    ada.run("serve", "stop", "chat", "--yes")


@pytest.fixture(scope="module")
def apply_web(site, classroom):
    """In overrides.yml, where the lab has switched the site's own names off."""
    file = site.folder / "overrides.yml"
    original = file.read_text()

    def apply(**web):
        changed = yaml.safe_load(original)
        changed["web"] |= web
        file.write_text(yaml.safe_dump(changed))
        return site.apply()

    try:
        yield apply
    finally:
        file.write_text(original)
        for name in ("ca.pem", "chain.pem", "key.pem"):
            (site.folder / name).unlink(missing_ok=True)
        assert "remove the site's own certificate" in str(site.apply()["changes"])


def where_her_file_opens(site, ada):
    """For a browser that trusts only the campus's CA. The ports of pages lead to the second address."""

    def follow():
        url = f"{load_site(site.folder).platform.info['url']}/user/ada/files/mine.txt"
        jar = {NAME: {cookie.name: cookie.value for cookie in ada.cookies if "jupyterhub" in cookie.name}}
        for _ in range(10):
            own, port = jar.setdefault(urlsplit(url).hostname, {}), urlsplit(url).port
            to = (SECOND, port) if port in PAGE_PORTS else (VIP, 443)
            cookies = "; ".join(f"{name}={value}" for name, value in own.items())
            answer = send(site, url, "GET", to, site.folder / "ca.pem", Cookie=cookies)
            own.update(line.partition(";")[0].split("=", 1) for line in answer.headers.get_all("Set-Cookie", []))
            if answer.status != 302:
                break
            url = urljoin(url, answer.headers["Location"])
        return answer.text == "mine" and url

    def attempt():
        try:
            return follow()
        except OSError as error:  # The servers that had the earlier certificate are still ending.
            print(error)
            return None

    return until(attempt, "the workspace opens", 90, 2)


def test_a_sites_own_names_and_certificate(site, sessions, apply_web):
    own = write_certificate(site.folder, NAME, "*.pages.example.test")
    report = apply_web(name=NAME, pages={"domain": "pages.example.test"}, certificate=own)
    assert "install the site's own certificate" in str(report["changes"])
    assert re.match(r"https://ada-\d+\.pages\.example\.test:", where_her_file_opens(site, sessions[0]))
    values = site.ssh("gpu01", "helm --kubeconfig=/etc/kubernetes/admin.conf -n aictl-platform get all gateway")
    logs = [file.read_text(errors="replace") for file in site.folder.glob(".aictl/runs/*/*")]
    assert (site.folder / "key.pem").read_text().splitlines()[1] not in " ".join([values, str(report), *logs])


def test_the_registry_has_it_too_and_the_hosts_still_pull(site):
    assert send(site, f"https://{NAME}/v2/", "GET", (VIP, 5000), site.folder / "ca.pem").status == 401
    busybox = load_site(site.folder).catalog.images_for("1.34.3", "bridge")["busybox"].layout
    site.json("image", "import", busybox, "pulled:1")
    ada = Student(site, "ada")
    ada.run("job", "submit", "pull", "--framework=command", "--image=library/pulled:1", *SMALL, "--", "true")
    ada.await_job("pull", "succeeded")
    site.do("image", "remove", "pulled:1")


def test_pages_on_a_second_address_and_under_the_hubs_own_name_as_on_one_host(site, sessions, apply_web):
    apply_web(name=NAME, pages={"name": NAME, "address": SECOND}, certificate=write_certificate(site.folder, NAME))
    held = [site.ssh(host, "ip -brief address") for host in ("gpu01", "gpu02", "npu01")]
    assert [f"{VIP}/" in own for own in held] == [f"{SECOND}/" in own for own in held]
    reached = urlsplit(where_her_file_opens(site, sessions[0]))
    assert (reached.hostname, reached.port) == (NAME, urlsplit(sessions[0].origin).port)
