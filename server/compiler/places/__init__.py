"""A place's layout becomes cells of instances and things, within what a device can hold."""
