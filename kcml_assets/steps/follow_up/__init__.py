"""What follows from the newest predictions: networks, pathways, signatures and patients."""
