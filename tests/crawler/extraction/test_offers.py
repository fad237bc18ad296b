"""Which files a page offers, and which of them are sizes of one picture."""

import pytest

GIF = "data:image/gif;base64,R0lGODlhAQABAAAAACw="


@pytest.mark.parametrize(
    "html",
    [
        "<img src=a.jpg>",
        "<IMG SRC=' a.jpg#top '>",
        "<img srcset=a.jpg>",
        f"<img src='{GIF}' data-src=a.jpg>",
        "<img src=grey.png data-lazy-src=a.jpg>",
        "<img src=spacer.gif data-original=a.jpg width=1 height=1>",
        f"<img src=a.jpg srcset='{GIF}'>",
        "<img data-srcset='a.jpg 2x'>",
        "<img src=a.jpg data-src='{{ url }}' data-filename=b.jpg data-placeholder=/c.jpg>",
        "<noscript><img src=a.jpg></noscript>",
        "<img data-src=a.jpg><noscript><img src=a.jpg></noscript>",
        "<amp-img src=a.jpg></amp-img>",
        "<div data-bg=a.jpg></div>",
        "<div data-background-image='url(a.jpg)'></div>",
        "<li data-src=a.jpg></li>",
        "<div style='background: #fff URL( \"a.jpg\" )'></div>",
        "<style>/* url(b.jpg) */ p { background: url(a.jpg) }</style>",
        "<table background=a.jpg></table>",
        "<video poster=a.jpg><source src=film.mp4></video>",
        "<video data-poster=a.jpg data-src=film.mp4></video>",
        "<a href=a.jpg>Download</a>",
        "<map><area href=a.jpg></map>",
        "<object data=a.jpg></object>",
        "<input type=image src=a.jpg>",
        "<p><svg><image xlink:href=a.jpg /></svg>",
        "<meta property=og:image content=a.jpg><meta name=twitter:image content=a.jpg>",
        "<link rel=image_src href=a.jpg>",
        '<script type=application/ld+json>{"@graph": [{"image": ["a.jpg"]}]}</script>',
        '<script type=application/ld+json>{"image": {"url": "a.jpg"}}</script>',
        "<template><img src=a.jpg><img src='${url}'></template>",
        "<iframe srcdoc='<img src=a.jpg>'></iframe>",
        "<body></body></html><img src=a.jpg>",
        "<!-- <img src=b.jpg> --><img src=a.jpg>",
        "<img src=a.jpg><img src=file:///etc/b.jpg><img src='javascript:1'><img src=''>",
        "<img src=a.jpg><img src='http://[broken'><img src=ftp://site.test/b.jpg>",
    ],
)
def test_one_picture(files, html):
    assert files(html) == [["a.jpg"]]


def test_urls_resolve_as_in_a_browser(files):
    html = r"<img src='é 1.jpg'><base href=/media/><img src='..\up.jpg'><img src=//CDN.test:443/c>"
    assert files(html) == [["/media/%C3%A9%201.jpg"], ["/up.jpg"], ["https://cdn.test/c"]]


def test_a_data_url_is_a_picture_when_nothing_replaces_it(files):
    assert files(f"<img src='{GIF}'><img src='data:text/html,x'>") == [[GIF]]


def test_the_largest_size_within_the_limit_is_first(files):
    html = "<img src=s.jpg srcset='s.jpg 400w, xxl.jpg 9000w, l.jpg 2000w, xl.jpg 4000w'>"
    assert files(html) == [["l.jpg", "xl.jpg", "xxl.jpg", "s.jpg"]]
    assert files(html, max_size_px=5000)[0][0] == "xl.jpg"
    assert files(html, max_size_px=100)[0][0] == "s.jpg"


def test_the_limit_holds_for_the_longer_side(files):
    assert files("<img width=100 height=200 srcset='s.jpg 1000w, l.jpg 2000w'>")[0][0] == "s.jpg"


@pytest.mark.parametrize(
    "html",
    [
        "<img src=a.jpg srcset='best.jpg 2x'>",
        "<img src=a-300x200.jpg srcset='best.jpg 2x'>",
        "<img src=a.jpg data-src-retina=best.jpg>",
        "<img src=a.jpg data-zoom-image=best.jpg>",
        "<img src=best.jpg width=1200 srcset='a.jpg 600w'>",
        "<img src=best-40x30.jpg data-src=best.jpg>",
        "<div data-bg=a.jpg data-bg-hidpi=best.jpg></div>",
        "<div data-bg-multi='url(a.jpg)' data-bg-multi-hidpi='url(best.jpg)'></div>",
        "<div style='background: image-set(\"a.jpg\" 1x, url(best.jpg) 2x)'></div>",
        "<a href=best.jpg><img src=thumbs/best.jpg></a>",
        "<a href=best.jpg><span><img src=best-150x150.jpg></span></a>",
        "<a href=best.jpg><img src=tn_best.gif width=100></a>",
        "<a href=best.jpg><img src=best.jpg width=300 srcset='a.jpg 768w'></a>",
        "<li data-src=best.jpg><a href=best.jpg><img src=best_thumb.jpg></a></li>",
        "<li data-thumb=/t/best.jpg><img src=best.jpg></li>",
        "<picture><source type=image/avif srcset=a.avif><img src=best.jpg></picture>",
        "<picture><source media='(min-width:9px)' srcset=best.jpg><img src=best-s.jpg></picture>",
        "<picture><source media='(max-width:9px)' srcset=best-s.jpg><img src=best.jpg></picture>",
    ],
)
def test_two_sizes_of_one_picture(files, html):
    [[best, _]] = files(html)
    assert best == "best.jpg"


@pytest.mark.parametrize(
    "html",
    [
        "<a href=back.jpg><img src=front.jpg></a>",
        "<picture><source media='(max-width: 600px)' srcset=back.jpg><img src=front.jpg></picture>",
        "<div data-bg-set='url(front.jpg) 1x | url(back.jpg) 1x'></div>",
        "<div data-slides='front.jpg, back.jpg'></div>",
        "<img src=front.jpg data-hover-src=back.jpg>",
        "<div style='background: url(front.jpg), url(back.jpg)'></div>",
    ],
)
def test_two_different_pictures(files, html):
    assert sorted(files(html)) == [["back.jpg"], ["front.jpg"]]


@pytest.mark.parametrize(
    "html",
    [
        "<img src=front/12.jpg data-hover=back/12.jpg>",
        "<a href=2/large.jpg><img src=1/large.jpg></a>",
        "<script>p = ['/big-ben.jpg', '/ben.jpg']</script>",
        "<script>p = {full1: '/a.jpg', full2: '/b.jpg'}</script>",
        "<script>p = {front_large: '/a.jpg', back_large: '/b.jpg', back_thumb: '/c.jpg'}</script>",
        "<script>p = {author_thumbnail: '/a.jpg', url: '/b.jpg'}</script>",
    ],
)
def test_a_like_name_does_not_make_a_size(files, html):
    assert len(files(html)) == 2


@pytest.mark.parametrize(
    ("html", "best"),
    [
        ("<a href=o/a_1920x1080.jpg><img src=t/a_1920x1080.jpg></a>", "o/a_1920x1080.jpg"),
        ("<img src=t/1.jpg data-full=/media/1/original>", "/media/1/original"),
        ("<script>p = {thumb: 't/1.jpg', full: '/download/1'}</script>", "/download/1"),
        ("<p style='background: url(a.jpg/v1/fill/w_49,h_33/a.jpg)'>", "a.jpg"),
    ],
)
def test_an_original_with_a_misleading_name(files, html, best):
    assert [urls[0] for urls in files(html)] == [best]


def test_images_that_offer_different_sizes_keep_their_own_words(files, said):
    html = "<img src=s.png alt=Home><img src=s.png srcset='l.png 2x' alt=Get><img src=s.png>"
    assert files(html) == [["s.png"], ["l.png", "s.png"]]
    assert said("alt", html) == ["Home", "Get"]


def test_a_link_to_the_next_picture_is_not_its_large_version(files):
    assert len(files("<a href=IMG_0800.jpg><img src=IMG_0640.jpg></a>")) == 2


def test_a_zoom_icon_is_not_a_size_of_what_it_links_to(files):
    html = "".join(f"<a href={n}.jpg><img src=zoom.png><img src=t/{n}.jpg></a>" for n in (1, 2))
    assert sorted(files(html)) == [["1.jpg", "t/1.jpg"], ["2.jpg", "t/2.jpg"], ["zoom.png"]]


@pytest.mark.parametrize("count", [2, 5])
def test_a_shared_fallback_does_not_join_pictures(files, count):
    html = "".join(f"<img src=grey.png srcset='{n}.jpg 800w'>" for n in range(count))
    assert [urls[0] for urls in files(html)] == [f"{n}.jpg" for n in range(count)]


def test_a_master_waits_behind_an_access_copy(files):
    assert files("<a href=m.tif><img src=m.jpg width=1200></a>") == [["m.jpg", "m.tif"]]
    assert files("<a href=m.tif><img src=m.jpg width=120></a>") == [["m.tif", "m.jpg"]]
    html = "<a href=m.jpg data-pswp-width=9000><img src=m-1600w.jpg></a>"
    assert files(html) == [["m-1600w.jpg", "m.jpg"]]


@pytest.mark.parametrize(
    "html",
    [
        "<a href=big.jpg data-pswp-width=3000><img src=0f3a.jpg width=150></a>",
        "<a href=big.jpg data-pswp-width=3000><img src=thumbs/big.jpg></a>",
        "<img src=a-100x100.jpg data-large_image=big.jpg data-large_image_width=4000>",
        "<a href=big.jpg><img src=s320/big.jpg width=320 data-original-width=4032></a>",
        "<a href=big.jpg><img src=thumbs/big.jpg width=4000 height=3000></a>",
        "<a href=big.jpg data-pswp-width=3000><img src=t/big.jpg width=3000></a>",
        "<img src=s.jpg srcset='s.jpg 300w, big.jpg 3000w, huge.jpg 6000w'>",
    ],
)
def test_a_file_over_the_limit_beats_a_thumbnail(files, html):
    assert [urls[0] for urls in files(html)] == ["big.jpg"]


def test_wix_gives_its_original_and_never_its_blur(files):
    original = "https://static.wixstatic.com/media/ab_01~mv2.jpg"
    html = f"""<wow-image data-image-info='{{"width": 2400, "uri": "ab_01~mv2.jpg"}}'>
        <img src="{original}/v1/fill/w_147,h_98,blur_2/mill.jpg" width=980></wow-image>"""
    assert files(html) == [[original]]
    scaled = f"{original}/v1/crop/x_0,y_9,w_900,h_600/fill/w_300,h_200/mill.jpg"
    assert files(f"<img src='{scaled}'>") == [[original, scaled]]


def test_fandom(files):
    latest = "/images/a/ab/Barn.jpg/revision/latest{}?cb=2020".format
    small = latest("/scale-to-width-down/180")
    html = f"<a href='{latest('')}'><img src='{small}' width=180></a>"
    assert files(html) == [[latest(""), small]]


def test_referrer_policies(page):
    found = page("""<meta name=referrer content=NEVER><meta name=referrer content=nonsense>
        <img src=a.jpg><img src=b.jpg referrerpolicy=origin>""")
    assert [each.referrer_policy for each in found.pictures] == ["no-referrer", "origin"]
    assert not page("<img src=a.jpg>").pictures[0].referrer_policy


def test_placeholders_and_tracking_pixels_are_counted(page):
    found = page(f"""
        <img src='{GIF}' data-src=a.jpg><img src=/img/spacer.gif><img src=loading.gif>
        <img src="data:image/svg+xml,%3Csvg viewBox='0 0 220 280'%3E%3C/svg%3E">
        <img src=//ads.test/p?id=1 width=1 height=1><img src=/t style='width:1px; height:0'>
        <img src=/watch/1 style='display:none'><img src=/slide/2 alt=Pier style='display:none'>
        <img src=loading-dock.jpg><img src=transparent.png>""")
    assert len(found.pictures) == 4
    assert [reason for _, reason in found.skipped] == ["placeholder"] * 4 + ["tracking pixel"] * 3
    assert page("<a href=/a.zip>").skipped == (
        ("https://site.test/a.zip", "neither page nor picture"),
    )


def test_wordpress(files):
    up = "/wp-content/uploads/2024/05/pier"
    html = f"""<meta property=og:image content=https://i0.wp.com/site.test{up}.jpg?fit=600,400>
        <a href={up}.jpg><img src={up}-300x200.jpg width=300 height=200 data-orig-size=6000,4000
          srcset='{up}-300x200.jpg 300w, {up}-1024x683.jpg 1024w, {up}-scaled.jpg 2560w'></a>
        <aside><img src={up}-150x150.jpg></aside>"""
    [urls] = files(html)
    assert urls[:3] == [f"{up}-scaled.jpg", f"{up}-1024x683.jpg", f"{up}.jpg"]


@pytest.mark.parametrize(
    ("shown", "shared"),
    [
        ("/wp-content/uploads/a-150x150.jpg", "/wp-content/uploads/a.jpg"),
        ("/files/styles/thumbnail/public/a.jpg", "/files/styles/large/public/a.jpg"),
        ("/media/a.jpg?w=300&q=75", "/media/a.jpg"),
        ("/upload/c_limit,w_300/a.jpg", "/upload/w_1200/a.jpg"),
        ("https://1.bp.blogspot.com/x/w100/a.jpg", "https://1.bp.blogspot.com/x/s1600/a.jpg"),
    ],
)
def test_the_larger_size_may_be_named_elsewhere_on_the_page(files, shown, shared):
    html = f"<meta property=og:image content='{shared}'><img src='{shown}'>"
    assert files(html) == [[shared, shown]]


@pytest.mark.parametrize(
    ("thumbnail", "link"),
    [("/get.php?id=3&size=s", "/get.php?id=3&size=l"), ("/media/3/thumb", "/media/3/original")],
)
def test_a_link_to_the_service_that_made_the_thumbnail(page, files, thumbnail, link):
    html = f"<a href='{link}'><img src='{thumbnail}'></a>"
    assert files(html) == [[link, thumbnail]]
    assert not page(html).links
    assert files(html.replace("3", "4", 1)) == [[thumbnail]]


def test_other_queries_tell_pictures_apart(files):
    assert len(files("<img src='a.jpg?q=cat&w=9'><img src='a.jpg?q=dog&w=9'>")) == 2


def test_mediawiki(page, files):
    thumb = "/images/thumb/a/ab/Owl.jpg/{}px-Owl.jpg".format
    article = f"<a href=/wiki/File:Owl.jpg><img src={thumb(220)} srcset='{thumb(440)} 2x'></a>"
    assert files(article) == [[thumb(440), thumb(220)]]
    assert [link.url for link in page(article).links] == ["https://site.test/wiki/File:Owl.jpg"]

    file_page = f"""<a href=/images/a/ab/Owl.jpg><img src={thumb(800)} data-file-width=7000></a>
        Other resolutions: <a href={thumb(320)}>320</a> <a href={thumb(2560)}>2,560</a>
        <a href=/images/a/ab/Owl.jpg>Original file</a>"""
    assert files(file_page) == [[thumb(2560), "/images/a/ab/Owl.jpg", thumb(800), thumb(320)]]


def test_shopify(files):
    hat = "/cdn/shop/products/hat_{}x.jpg?v=1".format
    html = f"""<img src={hat(300)} data-src={hat("{width}")} data-widths='[360, 2048, 4472]'>
        <noscript><img src={hat(540)}></noscript>"""
    assert [urls[0] for urls in files(html)] == [hat(2048)]


def test_next_js(files):
    cat = "/_next/image?url=%2Fcat.png&w={}&q=75".format
    small = f"<img width=0 height=0 src='{cat(256)}' srcset='{cat(128)} 1x, {cat(256)} 2x'>"
    assert files(small) == [["/cat.png", cat(256), cat(128)]]
    large = f"<img src='{cat(3840)}' srcset='{cat(2048)} 2048w, {cat(3840)} 3840w'>"
    assert files(large) == [[cat(2048), cat(3840), "/cat.png"]]


def test_omeka(files):
    name = "0123456789abcdef" * 2
    html = f"""<img src=/files/square_thumbnails/{name}.jpg>
        <a href=/files/original/{name}.png><img src=/files/fullsize/{name}.jpg></a>"""
    assert [urls[0] for urls in files(html)] == [f"/files/original/{name}.png"]


def test_a_linked_iiif_master_is_asked_for_within_the_limit(files):
    size = "/iiif/map/full/{}/0/default.jpg".format
    html = f"<a href={size('max')}><img src={size('200,')}></a>"
    assert files(html, max_size_px=900) == [[size("!900,900"), size("max"), size("200,")]]


def test_iiif_objects_and_details_stay_apart(files):
    paths = ("a/full", "b/full", "a/10,10,500,500")
    assert len(files("".join(f"<img src=/iiif/{p}/200,/0/default.jpg>" for p in paths))) == 3


def test_a_site_has_one_icon(files):
    html = """<link rel=icon href=/favicon.ico><link rel=icon sizes=32x32 href=/f.png>
        <link rel=apple-touch-icon sizes=180x180 href=/touch.png>"""
    assert files(html) == [["/touch.png", "/f.png", "/favicon.ico"]]


@pytest.mark.parametrize(
    "urls",
    [
        "/timthumb.php?src=/wp-content/uploads/{}.jpg&w=300",
        "/images/thumb/a/ab/Book.pdf/page{}-220px-Book.pdf.jpg",
        "/wp-content/uploads/print-1{}x14.jpg",
        "/cdn/shop/print_1{}x14.jpg",
        "/prints/1{}x14/a.jpg",
        "/shop/wheel{}-spacer.jpg",
    ],
)
def test_different_pictures_with_like_urls_stay_apart(page, urls):
    found = page("".join(f'<img src="{urls.format(number)}">' for number in (1, 2, 3)))
    assert len(found.pictures) == 3


def test_bloggers_link_to_the_full_size_has_no_suffix(page):
    sized = "https://blogger.googleusercontent.com/img/a/AVvX=s{}".format
    (picture,) = page(f'<a href="{sized(1600)}"><img src="{sized(320)}"></a>').pictures
    assert picture.urls == (sized(1600), sized(320))


@pytest.mark.parametrize(
    ("small", "large"),
    [
        ("t/a.jpg", "big/a.jpg"),
        ("thumbs/a.jpg", "photos/a.jpg"),
        ("p/a-150x150.jpg", "p/a.jpg"),
        ("p/a-150x150.jpg", "p/a-1024x768.jpg"),
    ],
)
def test_the_larger_file_wins_whichever_attribute_names_it(files, small, large):
    assert files(f"<img src={small} data-href={large}>") == [[large, small]]
    assert files(f"<img src={large} data-href={small}>") == [[large, small]]


@pytest.mark.parametrize("name", ["rel", "longdesc", "zoomfile", "bigimg", "hires"])
def test_an_original_in_an_attribute_from_before_html5(files, name):
    assert files(f"<img src=t/1.jpg {name}=scans/mill.jpg>") == [["scans/mill.jpg", "t/1.jpg"]]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<img src=none.gif file=a.thumb.jpg zoomfile=a.jpg>", [["a.jpg", "a.thumb.jpg"]]),
        ("<a href=# rel=big/a.jpg><img src=small/a.jpg></a>", [["big/a.jpg", "small/a.jpg"]]),
        ("<img src=a.jpg alt=x/b.jpg title=x/c.jpg longdesc=a.html lowsrc=x/d.jpg>", [["a.jpg"]]),
    ],
)
def test_made_up_attributes(files, html, expected):
    assert files(html) == expected
