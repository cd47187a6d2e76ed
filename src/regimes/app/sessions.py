"""Which page has which workspace, and the workspaces that wait for their page to be loaded again."""

import asyncio

from regimes.app.page import Page
from regimes.app.workspace import Workspace

WAITING_SECONDS, _MOST_WAITING = 3600, 4


class Sessions:
    """A page that knows a workspace's secret key gets that workspace back."""

    def __init__(self) -> None:
        self._pages: dict[str, Page] = {}
        self._waiting: dict[str, tuple[Workspace, asyncio.TimerHandle]] = {}

    def in_use(self, key: str) -> Workspace | None:
        return self._pages[key].workspace if key in self._pages else None

    def join(self, page: Page, key: object) -> bool:
        """Give `page` the workspace with this key, or else a new one. Return whether it is new."""
        if isinstance(key, str) and key in self._pages:
            # A reload can come before the old page is known to have gone, and a copied tab has the key too.
            self._pages[key].tell("lost")
            self.leave(self._pages[key])
        workspace = self._take(key) if isinstance(key, str) and key in self._waiting else Workspace()
        self._pages[workspace.key] = page
        page.attach(workspace)
        return workspace.key != key

    def leave(self, page: Page) -> None:
        if (workspace := page.detach()) is None:
            return
        del self._pages[workspace.key]
        if not (workspace.history.states or workspace.jobs or workspace.uploads):
            workspace.close()
            return
        timer = asyncio.get_running_loop().call_later(WAITING_SECONDS, lambda: self._take(workspace.key).close())
        self._waiting[workspace.key] = workspace, timer
        if len(self._waiting) > _MOST_WAITING:
            self._take(next(iter(self._waiting))).close()

    def close(self) -> None:
        for page in list(self._pages.values()):
            self.leave(page)
        for key in list(self._waiting):
            self._take(key).close()

    def _take(self, key: str) -> Workspace:
        workspace, timer = self._waiting.pop(key)
        timer.cancel()
        return workspace
