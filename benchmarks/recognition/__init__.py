"""How well `default` recognises, step by step and on sweeps."""
