"""The epoch loop, the search for settings, and the jobs that use them."""
