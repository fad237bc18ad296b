"""The crawl's own process, and the only part of Saltic that loads Scrapy."""
