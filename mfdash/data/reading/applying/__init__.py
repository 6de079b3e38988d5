"""From a Table and its Schema to events, with no guessing."""
