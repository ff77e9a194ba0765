"""Reading labels: lines of print and barcodes, and whether they agree with those of a taught object."""
