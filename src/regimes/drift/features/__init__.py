"""What sources are told apart by, the sample that they are fitted on, and the test of which features drift."""
