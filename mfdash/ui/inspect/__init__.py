"""The Inspect page: factors, a map of the items, biases, time, attributes, trust and exports."""
