"""Making a data set in ORBIT's layout from labelled pictures."""
