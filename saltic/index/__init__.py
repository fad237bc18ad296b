"""Everything that a collection keeps: the SQL catalog, the files, and the search index."""
