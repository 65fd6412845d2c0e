"""Puts a simulated switch behind real SSH, with echo and a pager."""

import socket
import socketserver
from contextlib import suppress
from pathlib import Path
from typing import Any

import paramiko
from paramiko.common import AUTH_FAILED, AUTH_SUCCESSFUL, OPEN_SUCCEEDED

from aictl.lab.devices.account import Account
from aictl.lab.devices.switch import Dropped, Shell, Switch

_PAGE = 24


class _Login(paramiko.ServerInterface):
    def __init__(self, account: Account) -> None:
        self.account = account

    def check_auth_password(self, username: str, password: str) -> int:
        return AUTH_SUCCESSFUL if self.account.admits(username, password) else AUTH_FAILED

    def check_channel_request(self, kind: str, chanid: int) -> int:
        return OPEN_SUCCEEDED

    def check_channel_pty_request(self, *_: Any) -> bool:
        return True

    def check_channel_shell_request(self, channel: Any) -> bool:
        return True


class _Terminal:
    def __init__(self, channel: paramiko.Channel, switch: Switch) -> None:
        self.channel, self.shell = channel, Shell(switch, self._agrees)

    def _write(self, text: str) -> None:
        self.channel.sendall(text.replace("\n", "\r\n").encode())

    def _key(self) -> str:
        if not (key := self.channel.recv(1)):
            raise EOFError
        return key.decode("latin-1")

    def _line(self, prompt: str) -> str:
        self._write(prompt)
        line = ""
        while (key := self._key()) not in "\r\n":
            line += key
        self._write(f"{line}\n")
        return " ".join(line.split())

    def _agrees(self, question: str) -> bool:
        return self._line(question).upper() == "Y"

    def _show(self, answer: str) -> None:
        lines = [f"{line}\n" for line in answer.splitlines()]
        while self.shell.pages and len(lines) > _PAGE:
            self._write("".join(lines[:_PAGE]) + ("---- More ----" if self.shell.is_comware else "  ---- More ----"))
            lines = lines[_PAGE:] if self._key() == " " else []
            self._write(f"\r\r{'':15}\r" if self.shell.is_comware else f"\x1b[16D{'':16}\x1b[16D")
        self._write("".join(lines))

    def run(self) -> None:
        if not self.shell.is_comware:
            self._agrees("\nWarning: The initial password poses security risks.\nChange now? [Y/N]:")
        self._write("\n")
        while (line := self._line(self.shell.prompt())) != "quit" or self.shell.view is not None:
            self._show(self.shell.answer(line))


class SwitchServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def __init__(self, address: tuple[str, int], switch: Switch, account: Account, key_file: Path) -> None:
        if not key_file.exists():
            paramiko.ECDSAKey.generate().write_private_key_file(str(key_file))
        self.switch, self.account, self.key = switch, account, paramiko.ECDSAKey.from_private_key_file(str(key_file))
        super().__init__(address, socketserver.BaseRequestHandler)

    def finish_request(self, request: Any, client_address: Any) -> None:
        if self.switch.is_away:
            return
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with paramiko.Transport(request) as transport, suppress(Dropped, EOFError, OSError, paramiko.SSHException):
            transport.add_server_key(self.key)
            transport.start_server(server=_Login(self.account))
            if channel := transport.accept(20):
                _Terminal(channel, self.switch).run()
