"""The tabs. Each has a `layout`, and a `serve` that connects its inputs and outputs to a session's desk."""
