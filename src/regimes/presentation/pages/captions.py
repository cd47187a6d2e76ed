"""What each figure and table shows, for the report and the workbench."""

CAPTIONS = {
    "timeline": "Each regime is shaded on the channels that define it; a red dot is a value beyond its scale. "
    "Drag to zoom, and double-click to go back.",
    "calendar": "A column for each day, with the hours running down it, in the colour of the commonest regime.",
    "map": "A mark where a channel defines a regime, larger the more telling it is. "
    "▲ mostly above the channel's usual level, ▼ mostly below, ● neither.",
    "densities": "Each regime's values on its most telling channels, against those of all rows in grey.",
    "excerpts": "The middle of a typical episode, on the scale of the whole recording.",
    "transitions": "How often each regime follows another: darker for a larger share of its row.",
    "durations": "Each dot is an episode; the box holds the middle half.",
    "scores": "How strongly the recording changes at each moment, with the boundaries in red.",
    "weights": "Each source's weight with its 95% band, over the channels. "
    "An alarm is shaded from when it began to when it ended, with a red line where it was raised.",
    "sources": "Each source's median, and its range from the 10th to the 90th percentile.",
    "ratios": "The ratio θᵢ / (θᵢ + θⱼ) of each pair of weights. Two true sources have a ratio that moves; "
    "a steady ratio means one source cut in two.",
    "confidence": "Confidence is the model's probability, from 0 to 1, that an episode's rows are in that regime.",
    "score": "A score runs from 0 to 1, and says how far the channel sets the regime apart. "
    "A range holds the middle 80% of the values.",
    "biclusts score": "A score is the channel's incoherence in the regime: the lower, the more alike its segments are.",
    "power": "The variance in each band, in the channel's unit squared, and its ratio to that in the other regimes.",
    "set aside": "The commonest values, in each regime, of the columns that are not channels.",
    "days": "The time in each regime on each day. days.csv adds the episodes, and the first and last time.",
    "events": "Brief stretches that no regime explains, flagged in red on the timeline. "
    "Size is how far the channel went from its usual level, in its standard deviations.",
    "alternatives": "Other ways to read the recording that nearly won, each with the setting that gives it.",
    "alarms": "Severity is the trouble's size when the alarm was raised, in standard deviations of normal behaviour.",
}
