"""Every benchmark, one after the other. Run nothing else meanwhile.

python -m benchmarks DATA_DIR [NAME...]
"""

import subprocess
import sys
from pathlib import Path

SPEED = (
    *(
        "default_job",
        "whole_job",
        "crawl",
        "crawl_scale",
        "recrawls",
        "imports",
        "pdfs",
        "formats_speed",
        "copies_speed",
        "families_speed",
    ),
    *(
        "blobs",
        "embedding",
        "ocr",
        "ocr_memory",
        "teaching_speed",
        "search",
        "search_load",
        "interfaces",
        "upgrade",
        "export",
        "cataloguing",
    ),
    *("public_server", "ray_scaling", "ray_capacity"),
)
QUALITY = (
    "negation",
    "finding",
    "formats",
    "copies",
    "families",
    "blobs_quality",
    "embedding_quality",
    "embedding_regions",
    "teaching",
    "quality",
)


def main(data="", *names):
    if not data or not Path(data).is_dir():
        sys.exit("Name the folder of public data sets: make bench DATA=folder")
    failed = []
    for name in names or SPEED + QUALITY:
        print(f"\n## {name}\n", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", data]).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


main(*sys.argv[1:])
