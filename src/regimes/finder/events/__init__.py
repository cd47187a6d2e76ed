"""Brief stretches that no regime explains: spikes, outages and frozen channels."""
