"""From a query to one set of images, and from that set to totals, facets and pages of results."""
