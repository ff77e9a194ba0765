"""How a process uses its cores, threads and memory."""
