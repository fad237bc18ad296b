"""The Scrapy spider that Saltic's crawler is timed against, run as a process of its own.

python -m benchmarks.crawl_peer URL FOLDER CONCURRENCY
"""

import sys

import scrapy
from scrapy.crawler import AsyncCrawlerProcess


class ImgSrcSpider(scrapy.Spider):
    """Follows a site's links, and gives each page's `img src` to `ImagesPipeline`."""

    name = "img-src"

    def parse(self, response):
        yield {"image_urls": [response.urljoin(s) for s in response.css("img::attr(src)").getall()]}
        yield from response.follow_all(css="a[href]")


def main(url, folder, concurrency):
    process = AsyncCrawlerProcess(
        {
            "ITEM_PIPELINES": {"scrapy.pipelines.images.ImagesPipeline": 1},
            "IMAGES_STORE": folder,
            "IMAGES_THUMBS": {"small": (360, 360)},
            "CONCURRENT_REQUESTS": int(concurrency),
            "CONCURRENT_REQUESTS_PER_DOMAIN": int(concurrency),
            "LOG_LEVEL": "ERROR",
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
        }
    )
    process.crawl(ImgSrcSpider, start_urls=[url])
    process.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
