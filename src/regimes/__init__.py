"""Find the recurring regimes in a recording, the channels that define each, and the drift between them."""

import lazy_loader

# The public names are listed in __init__.pyi. They load on first use, so `regimes --help` waits for no library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
