"""What a model offers to people: lists, neighbours, and the reasons for them."""
