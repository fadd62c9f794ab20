// Keeps units on the device, by their digest.
