"""Where pictures come from: crawling, and importing files and web archives."""
