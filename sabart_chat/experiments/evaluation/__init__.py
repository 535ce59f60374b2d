"""Tables 2 and 3: pick the pairs and their graphs, collect each system's replies, and score them."""
