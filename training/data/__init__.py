"""From files on disk to clips in memory: layouts, checks, samplers, loading and transforms."""
