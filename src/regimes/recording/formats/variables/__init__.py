"""Files of named arrays, of which some make up the recording."""
