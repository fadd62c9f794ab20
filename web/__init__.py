"""The page, its thin JavaScript, and the build of the browser runtime."""
