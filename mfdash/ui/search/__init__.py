"""The views of the Search page."""
