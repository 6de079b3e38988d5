"""`mfdash serve` and `mfdash refresh`: a model that is live, and stays fresh."""
