"""The torch modules. Serving on a CPU imports them only to compile them, once, in a process of its own."""
