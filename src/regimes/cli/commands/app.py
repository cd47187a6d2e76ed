"""`regimes app`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from regimes.cli.reading import ReadingOptions
from regimes.runtime.errors import RegimesError, check_count, missing_extra


def app(
    files: list[Path] | None = None,
    /,
    *,
    port: int = 0,
    browser: Annotated[bool, Parameter(negative="--no-browser")] = True,
    upload_limit: int = 1000,
    reading: ReadingOptions = ReadingOptions(),
) -> None:
    """Open the workbench in a browser. It listens on 127.0.0.1 until Ctrl-C.

    Parameters
    ----------
    files
        Recordings to start with. The upload limit does not apply to them.
    port
        The port to listen on; 0 takes any that is free.
    browser
        Open the page in the default browser.
    upload_limit
        The largest upload, in MB.
    """
    if find_spec("shiny") is None:
        raise missing_extra("app", "The workbench")
    check_count("--upload-limit", upload_limit)
    if not files and reading != ReadingOptions():
        raise RegimesError("The reading options are for FILE. Give one, or set them in the page after an upload.")
    for file in files or ():
        if not file.expanduser().exists():
            raise RegimesError(f"There is no file {file}. Check the path.")
    import webbrowser
    from threading import Thread

    from regimes.app.recipes.recipe import DataRecipe, InputFile
    from regimes.app.server import serve, workbench

    def ready(address: str) -> None:
        print(f"The workbench is at {address} (Ctrl-C ends it)", flush=True)
        if browser:
            # Some browsers do not return until they are closed.
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    start = (
        DataRecipe(tuple(InputFile(file, str(file)) for file in files), reading.options, reading.steps)
        if files
        else None
    )
    serve(workbench(start, upload_limit), port, ready)
