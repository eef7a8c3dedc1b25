"""The parts that every page is assembled from."""
