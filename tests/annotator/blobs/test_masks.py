import numpy as np
import pytest
from PIL import Image

from saltic.annotator.blobs.masks import UNLABELLED, MaskedFolder
from saltic.errors import InputError


@pytest.fixture
def folder(tmp_path, make_examples):
    return make_examples(tmp_path, count=1)


def named_pixels(folder):
    masked = MaskedFolder(folder)
    (example,) = masked.read()
    return np.array([*masked.classes, "-"])[example.mask].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "1 roof\n2 field",
        "\ufeffMy classes\r\n\r\nid,name\r\n1,Roof,\r\n,,\r\n2, FIELD \r\n",
        '0;background\n1;"roof"\n2;"field"\n255;void\n',
        "# two kinds\nroof = 1\nfield: 2\n",
        "1,roof,#ff0000\n2,field,#008000",
        "1 roof 255 0 0\n2 0 128 0 field",
    ],
)
def test_classes_may_be_typed_in_many_ways(folder, text):
    clean = named_pixels(folder)
    (folder / "classes.txt").write_text(text, encoding="utf-8")
    assert named_pixels(folder) == clean


@pytest.mark.parametrize("mode", ["P", "RGB", "I;16"])
def test_masks_may_be_saved_in_many_ways(folder, mode):
    clean, path = named_pixels(folder), folder / "masks" / "0.png"
    Image.open(path).convert(mode).save(path.with_name("0_Mask.PNG"))
    path.unlink()
    (folder / "images" / ".DS_Store").touch()
    (folder / "images").rename(folder / "Images")
    assert named_pixels(folder) == clean


def test_masks_may_be_painted_in_colors(folder):
    clean, path = named_pixels(folder), folder / "masks" / "0.png"
    paints = np.array([(0, 0, 0), (255, 0, 0), (0, 128, 0)], np.uint8)
    Image.fromarray(paints[np.asarray(Image.open(path))]).save(path)
    with pytest.raises(InputError, match="is in colour"):
        named_pixels(folder)
    for text in ("#FF0000 roof\n#008000 field", "name,r,g,b\nroof,255,0,0\nfield,0,128,0"):
        (folder / "classes.txt").write_text(text)
        assert named_pixels(folder) == clean


def test_a_gif_keeps_its_values_though_its_palette_is_compacted(folder):
    path = folder / "masks" / "0.png"
    mask = Image.open(path).point(lambda value: 2 * (value == 2))
    mask.save(path)
    clean = named_pixels(folder)
    path.unlink()
    mask.save(path.with_suffix(".gif"))
    assert named_pixels(folder) == clean


def test_255_is_unlabelled_unless_it_is_named(folder):
    Image.new("L", (96, 64), 255).save(folder / "masks" / "0.png")
    assert (next(MaskedFolder(folder).read()).mask == UNLABELLED).all()
    (folder / "classes.txt").write_text("255 roof")
    assert named_pixels(folder)[0][0] == "roof"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("classes.txt", None, "has no classes.txt"),
        ("classes.txt", b"roof\nfield", "a mask value and a name"),
        ("classes.txt", b"1 roof\n1 field", "both 'roof' and 'field'"),
        ("classes.txt", b"1 roof\n#00ff00 field", "mixes numbers and colours"),
        ("classes.txt", "1 roof".encode("utf-16"), "UTF-8"),
        ("images/0.png", None, "holds no pictures"),
        ("images/0.png", b"junk", "0.png: "),
        ("masks/0.png", None, "has no mask"),
        ("masks/0.png", b"junk", "no readable mask"),
    ],
)
def test_a_fault_is_named(folder, name, content, message):
    (folder / name).unlink()
    if content:
        (folder / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        named_pixels(folder)


def test_a_mask_that_lies_on_its_side_is_refused(folder):
    Image.new("L", (128, 192)).save(folder / "masks" / "0.png")
    with pytest.raises(InputError, match="not the same shape"):
        named_pixels(folder)
