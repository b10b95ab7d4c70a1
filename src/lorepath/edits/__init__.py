"""Single changes, planned as reads and handed to the store to apply in one step."""
