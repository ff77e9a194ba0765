"""Scripts that measure the product, or make pictures for its docs."""
