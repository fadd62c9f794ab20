"""Published worlds: the store that holds their releases, how nodes read it, and the commands that change it."""
