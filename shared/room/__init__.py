"""The authority: it takes commands and ticks, and gives messages and change sets."""
