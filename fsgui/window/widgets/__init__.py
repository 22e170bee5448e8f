"""What several tabs, panels or dialogs show, and the colours and icons that they are drawn in."""
