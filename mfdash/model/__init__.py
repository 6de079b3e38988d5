"""Settings, and the fitted weights with their scoring rules."""
