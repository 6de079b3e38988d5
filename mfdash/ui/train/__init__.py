"""The Train page: the form, the live curves and the result."""
