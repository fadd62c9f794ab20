"""What the runtime image is made from. Any change in this folder makes a new image."""
