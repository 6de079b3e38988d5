"""Every scorer, each with its settings, solver and weights."""
