"""Teaching the finder: from rows that the user has named to one state model."""
