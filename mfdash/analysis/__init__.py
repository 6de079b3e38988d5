"""What a fitted model can tell: lists, reasons, factors and metrics."""
