"""The things in a place that can change: their components, their hierarchy, and a journal of edits."""
