"""Who may talk to the workbench, how its command fails, and how its work is cancelled."""

import asyncio
import socket
from threading import Event

import pytest
from starlette.responses import PlainTextResponse

from regimes import RegimesError
from regimes.app.guard import Guard
from regimes.app.jobs import Job
from regimes.app.server import serve, workbench
from regimes.cli.main import run
from regimes.runtime.progress import report

OWN = {"host": "127.0.0.1:8000"}


def first_answer(application, headers, kind="http", path="/"):
    """Call the application directly, with no socket."""
    sent = []

    async def receive():
        return {"type": "http.request"}

    async def send(message):
        sent.append(message)

    scope = {"type": kind, "method": "GET", "path": path, "query_string": b"", "scheme": "http"}
    scope["headers"] = [(name.encode(), value.encode()) for name, value in headers.items()]
    asyncio.run(application(scope, receive, send))
    return sent[0]


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"host": "elsewhere.example:8000"},
        {"host": "elsewhere.example:8000", "origin": "http://elsewhere.example:8000"},
        {"host": "127.0.0.1.elsewhere.example"},
        OWN | {"origin": "https://elsewhere.example"},
        OWN | {"origin": "http://127.0.0.1:9000"},
        OWN | {"origin": "null"},
        OWN | {"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"},
        OWN | {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"},
    ],
)
def test_other_sites_pages_are_refused(headers):
    application = workbench(None, 1)
    assert first_answer(application, headers)["status"] == 403
    assert first_answer(application, headers, "websocket", "/websocket/")["type"] == "websocket.close"


@pytest.mark.parametrize(
    "headers",
    [
        OWN,
        {"host": "localhost:9000", "origin": "http://localhost:9000", "sec-fetch-site": "same-origin"},
        OWN | {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"},
    ],
)
def test_its_own_page_is_served_and_cannot_be_framed(headers):
    answer = first_answer(Guard(PlainTextResponse("served"), ""), headers)
    assert answer["status"] == 200
    assert b"frame-ancestors 'none'" in dict(answer["headers"])[b"content-security-policy"]


def test_it_listens_on_the_loopback_address_alone(monkeypatch):
    heard, told = [], []
    monkeypatch.setattr("uvicorn.Server.run", lambda _, sockets: heard.extend(each.getsockname() for each in sockets))
    serve(PlainTextResponse(""), 0, told.append)
    ((host, port),) = heard
    assert (host, told) == ("127.0.0.1", [f"http://127.0.0.1:{port}/"])


def test_the_command_says_what_is_wrong(capsys, monkeypatch, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert run(["app", "--no-browser", "--port", str(taken.getsockname()[1])]) == 2
    assert "Choose another with --port" in capsys.readouterr().err
    assert run(["app", str(tmp_path / "none.csv")]) == 2
    assert "There is no file" in capsys.readouterr().err
    monkeypatch.setattr("regimes.cli.commands.app.find_spec", lambda name: None)
    assert run(["app"]) == 2
    assert 'pip install ".[app]"' in capsys.readouterr().err


def test_cancelled_work_ends_at_its_next_report():
    begun, ended = Event(), Event()

    def work():
        try:
            while True:
                report("Going round", 0.5)
                begun.set()
        finally:
            ended.set()

    async def cancel():
        job = Job("Work", work)
        assert begun.wait(60)
        assert (job.stage, job.share, ended.is_set()) == ("Going round", 0.5, False)
        job.cancel()
        assert ended.wait(60)

    asyncio.run(cancel())


def test_an_unexpected_error_becomes_a_message(capsys):
    async def fail():
        await Job("Work", lambda: 1 / 0).outcome

    with pytest.raises(RegimesError, match="ZeroDivisionError"):
        asyncio.run(fail())
    assert "Traceback" in capsys.readouterr().err
