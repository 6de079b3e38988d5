"""Looking inside a model: factors, biases, time and trust."""
