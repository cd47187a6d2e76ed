"""Units of measurement, as they stand in a header."""

import re

from regimes.recording.lengths import UNIT_OF

_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[°%/^²³µμ].*|units?|deg.*|[-1]|[yd:.hms /-]{8,}|[kmunhM]?(?:V|A|W|Wh|Hz|Pa|N|Nm|m|g|J|bar|T|l|L)"
    r"|[CFKG]|cm|rad|rpm|bpm|pp[mb]|dBm?|psi|mph|lux|lx|mmHg|inHg|volts?|ohms?|counts?|a\.u\.|celsius|percent|UTC"
    r"|#?yr|mo|dy|mn"
)
_REMARK = re.compile(
    r"(?i:[\d\s.,#-]+|avg|ave|average|mean|median|max|maximum|minimum|std|stdev|sd|sum|tot|total|rms|peak|raw|filtered"
    r"|calc|smp|left|right|front|rear|inner|outer|upper|lower|north|south|east|west|[xyz])|Min"
)


def is_unit(text: str) -> bool:
    """Whether a cell is a well-known unit, or is written like one."""
    return bool(_UNIT.fullmatch(text)) or text.lower() in UNIT_OF


def unit_in(name: str) -> str | None:
    """The unit at the end of a name such as "Speed (m/s)", "Speed [m/s]" or "Speed, m/s"; not an index or "(Avg)"."""
    name = re.sub(r"\s*\([^()]*:[^()]*\)$", "", name)  # a remark such as "(S/N: 12)"
    if match := re.search(r"\s[(（]([^():]{1,20})[)）]$|\[([^\[\]]{1,20})\]$", name):
        return None if _REMARK.fullmatch(unit := match[1] or match[2]) else unit
    match = re.search(r"(?:, | / | in )([^\s()]{1,12})$|\(([^\s()]{1,12})\)$", name)
    unit = match and (match[1] or match[2])
    return unit if unit and is_unit(unit) and not _REMARK.fullmatch(unit) else None
