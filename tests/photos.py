"""Real photos that install with scikit-image and scikit-learn."""

import shutil

from saltic import demo


def copied(folder, *names):
    folder.mkdir(exist_ok=True)
    return [shutil.copyfile(demo.photo_path(name), folder / name) for name in names]
