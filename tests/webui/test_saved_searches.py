from xml.etree import ElementTree

from tests.loopback import photo

ATOM = "{http://www.w3.org/2005/Atom}"


def test_a_feed_lists_each_newly_matching_picture_once(collection, client_for, tmp_path):
    def store(name, seed, size=(96, 64)):
        (tmp_path / name).write_bytes(photo(seed, size))
        collection.import_(tmp_path / name, annotators=[])

    def titles():
        feed = ElementTree.fromstring(client.get("/saved/1/feed").data)
        assert feed.findtext(f"{ATOM}title") == "Wide <&>"
        return [each.findtext(f"{ATOM}title") for each in feed.iter(f"{ATOM}entry")]

    client = client_for()
    store("old.jpg", "old")
    for _ in range(2):
        saved = client.post("/api/saved", json={"q": "shape:landscape", "name": "Wide <&>\x01"})
        assert (saved.json["id"], titles()) == (1, [])
    store("old, larger.jpg", "old", (192, 128))
    store("tall.jpg", "tall", (64, 96))
    store("first.jpg", "first")
    assert titles() == ["first.jpg"]
    store("a&b.jpg", "second")
    assert titles() == ["a&b.jpg", "first.jpg"]
    unchanged = {"If-None-Match": client.get("/saved/1/feed").headers["ETag"]}
    assert client.get("/saved/1/feed", headers=unchanged).status_code == 304

    collection.remove(collection.ids("url:first"))
    assert titles() == ["a&b.jpg"]
    collection.trash.restore("all")
    assert titles() == ["a&b.jpg", "first.jpg"]

    assert "/saved/1/feed" in client.get("/saved").text
    assert client_for(public=True).get("/saved/1/feed").status_code == 404
    assert client.post("/api/saved", json={"q": "width:wide"}).status_code == 400
    client.delete("/api/saved/1")
    assert client.get("/saved/1/feed").status_code == 404
