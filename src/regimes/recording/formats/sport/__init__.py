"""Activities, as sports watches and bike computers store them."""
