"""What the commands work out from a model and a batch of sequence."""
