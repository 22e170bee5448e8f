"""A camera-trap survey's answer: its records, its effort, and the tables that are made of both."""
