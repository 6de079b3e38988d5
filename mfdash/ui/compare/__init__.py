"""The Compare page: standings, breakdowns and experiments."""
