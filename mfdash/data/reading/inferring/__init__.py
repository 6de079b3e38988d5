"""From a Table to the Schema that says what it means."""
