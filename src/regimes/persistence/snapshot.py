"""Stores dataclasses field by field, for a kind of model that has no records of its own yet."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from regimes.engine.scaling import LinearScaling, RankScaling
from regimes.persistence.codec import checked
from regimes.persistence.format_1 import OldRecord
from regimes.persistence.recordings import RecordingRecord
from regimes.persistence.records import require, require_shapes
from regimes.persistence.scalings import scaling_record
from regimes.results.outline import Outline
from regimes.results.segmentation import ScoreCurve


class Stored(NamedTuple):
    """A dataclass that may be in a snapshot, and the check that each instance gets."""

    type: type
    check: Callable[[Any], object] | None = None


SHARED = {
    "rank-scaling": Stored(RankScaling, scaling_record),
    "linear-scaling": Stored(LinearScaling, scaling_record),
    "score-curve": Stored(ScoreCurve, lambda curve: require_shapes(curve, rows=(None,), scores=curve.rows.shape)),
}


def snapshot(value: Any, types: Mapping[str, Stored]) -> Any:
    """`value`, or the same from format 1, as a tree of dicts."""
    name = next((name for name, stored in types.items() if stored.type is type(value)), None)
    if isinstance(value, Outline):
        return {"outline": RecordingRecord.of(value)}
    if isinstance(value, OldRecord) and value.type_name == "outline":
        return {"outline": RecordingRecord.from_format_1(value)}
    if isinstance(value, OldRecord):
        own = {key: snapshot(item, types) for key, item in vars(value).items() if key != "type_name"}
        return {"type": value.type_name, "fields": own}
    if name is not None:
        return {"type": name, "fields": {f.name: snapshot(getattr(value, f.name), types) for f in fields(value)}}
    if isinstance(value, np.floating):
        return {"scalar": np.array([value])}
    return tuple(snapshot(item, types) for item in value) if isinstance(value, tuple) else value


def from_snapshot(tree: Any, types: Mapping[str, Stored]) -> Any:
    match tree:
        case tuple():
            return tuple(from_snapshot(item, types) for item in tree)
        case {"outline": outline}:
            return checked(outline, RecordingRecord).restored()
        case {"scalar": array}:
            return array[0]
        case {"type": str(name), "fields": dict(own)}:
            require(name in types, f"there is an unknown type {name[:40]!r}")
            stored = types[name]
            instance = stored.type(**{key: from_snapshot(item, types) for key, item in own.items()})
            if stored.check is not None:
                stored.check(instance)
            return instance
    return tree
