"""What the finder measures in blocks of rows."""
