"""Videos and photos in, upright sRGB pictures out."""
