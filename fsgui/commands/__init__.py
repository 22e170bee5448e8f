"""One file per command. Each imports the engine only when it runs, so that help is instant."""
