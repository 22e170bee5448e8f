"""The frame around it all: the main window, its menus, and the layout of an open session."""
