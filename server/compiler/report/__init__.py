"""What `wayfare check` says of a release."""
