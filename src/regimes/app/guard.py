"""Only the workbench's own page may talk to it.

A page of another site can aim requests at 127.0.0.1, which then carry its Origin. Or it can point its own name at
127.0.0.1, and then they carry its Host.
"""

import re
from base64 import b64encode
from hashlib import sha256

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")


class Guard:
    def __init__(self, app: ASGIApp, page: str) -> None:
        """The only inline scripts that may run are those of `page`, which are Shiny's own."""
        digests = (sha256(script.encode()).digest() for script in re.findall(r"<script>(.*?)</script>", page, re.S))
        scripts = " ".join(f"'sha256-{b64encode(digest).decode()}'" for digest in digests)
        self.app = app
        self.headers = {
            "Content-Security-Policy": f"default-src 'self'; script-src 'self' {scripts}; frame-ancestors 'none'; "
            "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:",
            "Cross-Origin-Resource-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self.headers)
            await send(message)

        if scope["type"] == "lifespan" or _allowed(scope):
            await self.app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            refusal = PlainTextResponse("The workbench answers only its own page, at 127.0.0.1.", 403)
            await refusal(scope, receive, send_with_headers)


def _allowed(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host) or headers.get("origin", f"http://{host}") != f"http://{host}":
        return False
    # Images and scripts are fetched without an Origin. A link to the front page is harmless.
    followed_link = scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
    return followed_link or headers.get("sec-fetch-site", "none") in ("none", "same-origin")
