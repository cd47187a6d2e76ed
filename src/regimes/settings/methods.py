"""For each kind of analysis, the settings of each of its methods, by the names that `--method` takes."""

from typing import TypeAlias

from regimes.settings.biclusts import BiclusTSSettings, SegmenterSettings
from regimes.settings.classical import BimaxSettings, ChengChurchSettings, MotifSettings, PlaidSettings
from regimes.settings.declaration import Setting, settings_of
from regimes.settings.drift import DriftSettings
from regimes.settings.finder import FinderSettings

SettingsByMethod: TypeAlias = dict[str, dict[str, Setting]]


def _by_own_method(declared: type) -> SettingsByMethod:
    return {method: settings_of(declared, method) for method in settings_of(declared)["method"].choices}


FIND: SettingsByMethod = {
    "auto": settings_of(FinderSettings),
    "biclusts": settings_of(BiclusTSSettings),
    "cheng-church": settings_of(ChengChurchSettings),
    "xmotifs": settings_of(MotifSettings),
    "plaid": settings_of(PlaidSettings),
    "bimax": settings_of(BimaxSettings),
    "quest": settings_of(MotifSettings),
}
SEGMENT = _by_own_method(SegmenterSettings)
DRIFT = _by_own_method(DriftSettings)
