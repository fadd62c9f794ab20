"""The page: input, camera, drawing and the debugger."""
