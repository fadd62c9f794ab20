"""Where each model stands in the demo's three places."""
