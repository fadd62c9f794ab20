"""Who may come in, who may publish and moderate, and how often anyone may ask."""
