"""One command's run on a terminal: its events, its questions, its result, and Ctrl-C."""

import inspect
import io
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import typer

from aictl import events
from aictl.cli.meter import metering
from aictl.cli.output import can_redraw, print_json, say
from aictl.cli.progress import showing_progress
from aictl.cli.waiting import showing_wait
from aictl.command import Command
from aictl.context import Context, Prompts
from aictl.errors import AictlError


class TerminalPrompts(Prompts):
    def __init__(self) -> None:
        self.can_ask_secret = sys.stdin.isatty()
        self.can_confirm = sys.stdin.isatty() and sys.stderr.isatty()

    def confirm(self, question: str) -> bool:
        return typer.confirm(question, err=True)

    def ask(self, question: str) -> str:
        return str(typer.prompt(question, err=True))

    def ask_secret(self, what: str, repeat: bool = False) -> str:
        """With no terminal, it is the first line of stdin."""
        if self.can_ask_secret:
            return str(typer.prompt(what, hide_input=True, confirmation_prompt=repeat, err=True))
        from aictl.named_files import password_from

        return password_from(Path("stdin"), sys.stdin.buffer)


class Views(NamedTuple):
    show: Callable[..., None]
    notices: Callable[..., None]


class Terminal:
    def __init__(self, request: Command, views: Views, as_json: bool) -> None:
        self._request, self._views, self._as_json = request, views, as_json
        self._context: Context | None = None
        # The progress bar or table that is on the screen, and what feeds it.
        self._display = ExitStack()
        self._advance: Callable[..., None] | None = None
        self._is_in_playbook = False
        self._previewed: object = None
        self._has_shown_result = False

    def _call(self, view: Callable[..., None], result: object) -> None:
        offered = {"result": result, "request": self._request, "context": self._context}
        view(**{name: offered[name] for name in inspect.signature(view).parameters})
        sys.stdout.flush()

    def _show_result(self, result: object) -> None:
        self._has_shown_result = True
        if isinstance(result, Iterator):
            for line in result:
                print(line, flush=True)
            return
        if self._as_json:
            print_json(result)
        elif result is not self._previewed:
            self._call(self._views.show, result)
        self._call(self._views.notices, result)

    def _show_wait(self, event: events.Waiting) -> None:
        with redirect_stdout(text := io.StringIO()), redirect_stderr(text):
            if event.result_so_far and not self._as_json:
                self._call(self._views.show, event.result_so_far)
        self._advance = self._advance or self._display.enter_context(showing_wait())
        self._advance(text.getvalue(), event.hosts)

    def show_event(self, event: events.Event) -> None:
        match event:
            case events.Message(text, is_warning):
                say(f"warning: {text}" if is_warning else text)
            case events.PlaybookStarted():
                self._is_in_playbook = True
            case events.Step():
                self._advance = self._advance or self._display.enter_context(showing_progress())
                self._advance(event)
            case events.TransferStarted(what, total_bytes):
                self._advance = self._display.enter_context(metering(what, total_bytes))
            case events.TransferAdvanced(added_bytes) if self._advance:
                self._advance(added_bytes)
            case events.Waiting() if can_redraw():
                self._show_wait(event)
            case events.PlaybookEnded() | events.TransferEnded() | events.WaitingEnded():
                self._display.close()
                self._advance, self._is_in_playbook = None, False
            case events.Preview(result):
                self._previewed = result
                with redirect_stdout(sys.stderr if self._as_json else sys.stdout):
                    self._call(self._views.show, result)
                self._call(self._views.notices, result)
            case events.EarlyResult(result):
                self._show_result(result)

    @contextmanager
    def _cancelling_on_signals(self, context: Context) -> Iterator[None]:
        """A playbook is stopped in order. Elsewhere an exception lets each `finally` run, also at SIGTERM."""

        def cancel(number: int, _frame: object) -> None:
            context.cancelled.set()
            if not self._is_in_playbook:
                raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(1)

        previous = {number: signal.signal(number, cancel) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    def execute(self, context: Context) -> int:
        """Returns the exit code."""
        self._context = context
        with self._cancelling_on_signals(context):
            try:
                result = self._request.run(context)
            except AictlError as error:
                if not self._has_shown_result:
                    raise
                say(f"error: {error}")  # Not a second JSON document.
                return error.exit_code
            if not self._has_shown_result:
                self._show_result(result)
        return 0 if isinstance(result, Iterator) else self._request.exit_code(result)
