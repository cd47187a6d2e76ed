"""Files that are still being written, and pipes, as rows."""
