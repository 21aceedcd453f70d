"""From a screen's table, wells, cells or images to its gene profiles."""
