"""An output that shows a figure. The page fetches it, and again after each zoom, while the session goes on."""

import asyncio
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from htmltools import Tag, tags
from shiny.render.renderer import Renderer
from shiny.session import require_active_session
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from regimes.app.jobs import Job
from regimes.app.recipes.data import Shown
from regimes.engine.source import Span
from regimes.presentation.figures.spec import Spec, as_json
from regimes.presentation.figures.time_axis import TimeAxis


@dataclass(frozen=True)
class Drawing:
    draw: Callable[[Sequence[str]], Spec]
    """Given the ends of the zoomed axes, if any. It runs on a thread, so it reads nothing reactive."""
    caption: str = ""
    zoom: str = ""
    """Drawings with the same key zoom together, and keep their zoom when they are drawn anew."""
    both_axes: bool = False
    sketch: Callable[[Sequence[str], int], Spec] | None = None
    """Given those ends and a number of regimes, what slider.js paints while the slider moves."""

    @classmethod
    def in_time(cls, shown: Shown, tab: str, draw: Callable[[Span | None], Spec], caption: str = "") -> Self:
        return cls(lambda ends: draw(zoomed_rows(shown, ends)), caption, f"{tab} {shown.token}")


def zoomed_rows(shown: Shown, ends: Sequence[str]) -> Span | None:
    return TimeAxis(shown.recording).rows_between(*ends) if ends else None


class drawn(Renderer[Drawing]):  # Shiny's decorators are classes in lower case.
    _job: Job | None = None

    async def transform(self, value: Drawing) -> Any:
        async def respond(request: Request) -> Response:
            ends, count = request.query_params.getlist("zoom"), request.query_params.get("count")
            if count is not None and (sketch := value.sketch):
                job = Job("Sketching", lambda: json.dumps(sketch(ends, int(count))))
            else:
                if self._job is not None:
                    self._job.cancel()
                job = self._job = Job("Drawing", lambda: as_json(value.draw(ends)))
            await asyncio.wait([job.outcome])
            if job.outcome.cancelled() or job.outcome.exception():
                return JSONResponse({"problem": "" if job.outcome.cancelled() else str(job.outcome.exception())})
            return Response(job.outcome.result(), media_type="application/json")

        url = require_active_session(None).dynamic_route(self.output_id, respond)  # type: ignore[arg-type]
        return {"url": url, "caption": value.caption, "zoom": value.zoom, "bothAxes": value.both_axes}


def output_drawing(name: str) -> Tag:
    tools = [tags.button("Show all", type="button", class_="btn btn-link whole", hidden=True)]
    tools += [
        tags.button(kind.upper(), type="button", class_="btn btn-link", data_image=kind, title="Download this figure")
        for kind in ("png", "svg")
    ]
    head = tags.div(tags.p(class_="caption"), tags.span(tools, class_="tools"), class_="drawing-head")
    return tags.div(head, tags.p(class_="problem"), tags.div(class_="figure"), id=name, class_="drawing empty")
