"""The one client, for the worker, bots, the stepper and replay. It predicts its own character and nothing else."""
