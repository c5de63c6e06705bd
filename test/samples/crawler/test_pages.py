"""What the crawler reads in pages and in robots.txt."""

import gzip
import unittest

from sites import Site, links, reply


class Pages(unittest.TestCase):
    def test_untidy_markup_gives_the_links_that_a_browser_would_follow(self):
        markup = """<TITLE>\n Fish &amp; "chips"\t&eacute;\\ </TITLE><base href=/dir/><base href=/no/>
            <svg><title>no</title></svg><!-- <a href=/comment> --><script>'<a href=/script>'</script>
            <template><a href=/template></a></template><table><A HREF=bare>1<p><b><a href='
            ../sp\nlit '>2<a href="?a=1&amp;b=2&copy=3#part"><a href="a b/é"><a href="..\\back">
            <area href=area><iframe src=frame></iframe><a href="mailto:a@localhost"><a name=none>
            <a href="javascript:go()"><a href="http://[bad"><a href="#top"><a href=last"""
        with Site({"/": markup + ">"}, otherwise="") as site:
            pages = site.crawl()
        self.assertEqual(pages["/"]["title"], 'Fish & "chips" é\\')
        within = ["", "bare", "?a=1&b=2&copy=3", "a%20b/%C3%A9", "area", "frame", "last"]
        self.assertCountEqual(pages, ["/", "/split", "/back", *("/dir/" + each for each in within)])

    def test_a_charset_comes_from_the_mark_then_the_header_then_the_page(self):
        title = "<title>한글 똠</title>"
        wrong, meta = "<meta charset=latin1>", "<meta charset=' EUC-KR'>"
        equiv = '<meta http-equiv=Content-Type content="text/html; charset=ks_c_5601-1987">'
        korean = 'text/html; charset="EUC-KR"'
        pages = {
            "/plain": title,
            "/unknown": "<meta charset=nonsense>" + title,
            "/false-utf-16": "<meta charset=utf-16>" + title,
            "/mark": reply(body="\ufeff" + wrong + title, Content_Type=korean),
            "/little": ("\ufeff" + title).encode("utf-16-le"),
            "/big": ("\ufeff" + title).encode("utf-16-be"),
            "/header": reply(body=(wrong + title).encode("cp949"), Content_Type=korean),
            "/meta": (title + meta).encode("cp949"),
            "/equiv": (equiv + title).encode("cp949"),
            "/gzip": reply(body=gzip.compress(title.encode()), Content_Encoding="gzip"),
        }
        with Site(pages | {"/": links(*pages)}) as site:
            found = site.crawl()
        self.assertEqual({path: found[path]["title"] for path in pages}, dict.fromkeys(pages, "한글 똠"))

    def test_a_legacy_page_has_its_paths_in_utf_8_and_its_queries_in_its_own_charset(self):
        markup = b"<meta charset=euc-kr><title>a\xffb</title>" + links("/한?한").encode("euc-kr")
        with Site({"/": markup}) as site:
            pages = site.crawl()
        self.assertCountEqual(pages, ["/", "/%ED%95%9C?%C7%D1"])
        self.assertEqual(pages["/"]["title"], "a\ufffdb")

    def test_only_html_that_was_found_is_searched_for_links(self):
        pages = {
            "/text": reply(body=links("/a"), Content_Type="text/plain"),
            "/gone": reply(404, "<title>Gone</title>" + links("/b")),
        }
        with Site(pages | {"/": links(*pages)}) as site:
            found = site.crawl()
        self.assertCountEqual(found, ["/", *pages])
        gone = {"status": 404, "title": "Gone", "depth": 1, "error": "HTTP 404"}
        self.assertEqual(found["/gone"], gone | {"url": site.url + "/gone"})
        self.assertEqual(found["/text"], {"url": site.url + "/text", "status": 200, "title": None, "depth": 1})

    def test_a_link_is_found_behind_unclosed_tags_a_null_or_the_end_of_the_page(self):
        pages = {
            "/unclosed": "<font>" * 1000 + links("/a"),
            "/null": "<p>\0</p>" + links("/b"),
            "/after": "<html><body></body></html>" + links("/c"),
        }
        with Site(pages | {"/": links(*pages)}, otherwise="") as site:
            self.assertCountEqual(site.crawl(), ["/", *pages, "/a", "/b", "/c"])

    def test_hostile_markup_does_not_stop_the_crawl(self):
        pages = {
            "/misnested": "<table><svg><select><title><select><table>",
            "/deep": "<span>" * 200_000 + "<title>deep</title>",
        }
        with Site(pages | {"/": links(*pages)}) as site:
            self.assertCountEqual(site.crawl(), ["/", *pages])


class Robots(unittest.TestCase):
    def assert_obeys(self, robots, allowed, forbidden):
        pages = {"/robots.txt": robots, "/": links("/robots.txt", *allowed, *forbidden)}
        with Site(pages | {"/moved.txt": "User-agent: *\nDisallow: /a"}, otherwise="") as site:
            self.assertCountEqual(site.crawl(), ["/", *allowed])
        self.assertCountEqual(set(site.requested()) - {"/moved.txt"}, ["/", "/robots.txt", *allowed])
        self.assertEqual(site.requested().count("/robots.txt"), 1)
        self.assertIn(f"{len(forbidden)} forbidden", site.messages)

    def test_the_longest_rule_decides(self):
        robots = """\ufeffUSER-AGENT : *  # everybody\r\nDisallow:\r\n\r\nDisallow: /a\rAllow: /a/open
            Sitemap: /map.xml\nDisallow: /*.pdf$\nDisallow: /*?*sort=\nDisallow: /only$
            Disallow: /tie\nAllow: /tie\nDisallow: /%7eann\nDisallow: /é"""
        allowed = ["/A", "/a/open/1", "/b/a", "/x.pdf.html", "/only/1", "/tie", "/sort=1"]
        forbidden = ["/a", "/ab", "/%61/2", "/x.pdf.pdf", "/b?x&sort=1", "/only", "/~ann", "/%c3%a9"]
        self.assert_obeys(robots, allowed, forbidden)

    def test_groups_that_name_the_crawler_take_the_place_of_the_general_one(self):
        robots = """User-agent: *\nDisallow: /a\nUser-agent: Whorl-Crawler/1\nUser-agent: other
            Disallow: /b\nUser-agent: other\nDisallow: /c\nUser-agent: whorl-crawler\nDisallow: /d"""
        self.assert_obeys(robots, ["/a", "/c"], ["/b", "/d"])

    def test_a_file_that_has_moved_is_followed_and_a_long_one_is_cut(self):
        self.assert_obeys(reply(301, Location="/moved.txt"), ["/b"], ["/a"])
        self.assert_obeys("User-agent: *\nDisallow: /a\n" + "#\n" * 10**6, ["/b"], ["/a"])

    def test_a_file_that_is_out_of_reach_forbids_everything(self):
        with Site({"/robots.txt": reply(501)}) as site:
            self.assertIn("robots.txt", site.crawl(status=1)["/"]["error"])
        self.assertEqual(site.requested(), ["/robots.txt"])
