"""What users give as labels, as named spans of a recording's rows."""

from regimes.recording.labels.sources import column_named, labelled_spans, without_labels
from regimes.recording.labels.spans import LabelledSpans

__all__ = ["LabelledSpans", "column_named", "labelled_spans", "without_labels"]
