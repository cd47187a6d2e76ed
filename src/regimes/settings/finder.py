"""The settings of `RegimeFinder`."""

from dataclasses import dataclass

from regimes.settings.declaration import Length, count, length


@dataclass(eq=False, repr=False)
class FinderSettings:
    n_regimes: int | None = count("Regimes", "How many regimes to find. By default the finder chooses.")
    min_duration: Length | None = length("Shortest stay", "The shortest episode.")
