"""From files to pixels: finding, identifying and decoding images."""
