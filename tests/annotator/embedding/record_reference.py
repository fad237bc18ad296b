"""Records what `transformers` makes of a few pictures and texts, for the tests to compare with.

Run it in an environment of its own, with torch, transformers, pillow and sentencepiece:

    python record_reference.py SKIMAGE_DATA_DIR reference.npz
"""

import sys
from pathlib import Path

import numpy as np
import PIL.Image
import torch
from transformers import AutoModel, AutoProcessor

MODEL = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
PICTURES = ["astronaut.png", "chelsea.png", "coins.png", "ihc.png", "clock_motion.png"]
TEXTS = [
    "cat",
    "A red barn in snow",
    "Hund am Strand",
    "海辺の犬 🐕",
    "XK-4471/b",
    "a very long story about a dog, " * 20,
]


def record(pictures_folder, path, name=MODEL, revision=REVISION):
    model = AutoModel.from_pretrained(name, revision=revision)
    processor = AutoProcessor.from_pretrained(name, revision=revision)
    inputs = processor(
        images=[PIL.Image.open(Path(pictures_folder, each)).convert("RGB") for each in PICTURES],
        text=[text.lower() for text in TEXTS],
        padding="max_length",
        truncation=True,
        max_length=64,
        return_tensors="pt",
    )
    with torch.no_grad():
        result = model(**inputs)
    np.savez_compressed(
        path,
        pictures=PICTURES,
        texts=TEXTS,
        token_ids=inputs["input_ids"].numpy(),
        picture_vectors=result.image_embeds.numpy(),
        text_vectors=result.text_embeds.numpy(),
    )


if __name__ == "__main__":
    record(*sys.argv[1:])
