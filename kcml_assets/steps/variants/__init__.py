"""From a variant experiment to its calls, and the views of them."""
