"""Those who are told of alerts: a real SMTP server, and the two robots as their makers describe them.

Run in the lab's network with an address and a file, it adds a line of JSON to the file for each message.
"""

import base64
import email
import email.policy
import hashlib
import hmac
import json
import socketserver
import sys
import time
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

SMTP_PORT, WEB_PORT = 2525, 8025
KEY, TOKEN, SIGNING = "693a91f6-robot-key", "0f1e2d3c-robot-token", "SECa1b2c3-signing"


def refusal(way, options, message):
    if way == "webhook":
        return None
    if message.get("msgtype") != "text" or not 0 < len(message["text"]["content"].encode()) <= 2048:
        return 40008, "invalid message type"
    if way == "wecom":
        return None if options.get("key") == KEY else (93000, "invalid webhook url")
    stamp = options.get("timestamp", "0")
    sign = base64.b64encode(hmac.new(SIGNING.encode(), f"{stamp}\n{SIGNING}".encode(), hashlib.sha256).digest())
    is_signed = options.get("sign") == sign.decode() and abs(int(stamp) / 1000 - time.time()) < 3600
    return None if options.get("access_token") == TOKEN and is_signed else (310000, "sign not match")


def web_server(address, port, keep):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            url, message = urlsplit(self.path), json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            way = {"/cgi-bin/webhook/send": "wecom", "/robot/send": "dingtalk"}.get(url.path, "webhook")
            code, said = refusal(way, dict(parse_qsl(url.query)), message) or (0, "ok")
            if not code:
                own = [
                    f"{a['status'].upper()} {a['labels']['alertname']} {a['annotations']}"
                    for a in message.get("alerts", [])
                ]
                keep(way, "\n".join(own) or message["text"]["content"])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"errcode": code, "errmsg": said}).encode())

        def log_message(self, *_):
            pass

    socketserver.ThreadingTCPServer.allow_reuse_address = True
    return socketserver.ThreadingTCPServer((address, port), Handler)


def main(address, file):
    from aiosmtpd.controller import Controller

    def keep(way, text):
        with open(file, "a") as stream:
            print(json.dumps({"way": way, "text": text}), file=stream)

    class Mailbox:
        async def handle_DATA(self, server, session, envelope):
            mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
            keep("mail", f"{mail['Subject']}\n{mail.get_body(('plain',)).get_content()}")
            return "250 OK"

    Controller(Mailbox(), address, SMTP_PORT, server_hostname="mail.test").start()
    web_server(address, WEB_PORT, keep).serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
