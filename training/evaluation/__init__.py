"""Measuring a checkpoint as the ORBIT benchmark does, through the code that the service runs."""
