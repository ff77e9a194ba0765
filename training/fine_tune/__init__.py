"""Fine-tuning a trained head on real objects, and calibrating it on some that were held out."""
