"""Other people's encoders, decoders and mesh tools. Import each module only when a world needs it: they load slowly."""
