"""What a creator writes: the types of `world.toml`, their reader and schema, and the source of the rules."""
