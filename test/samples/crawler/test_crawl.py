"""Where the crawler goes, how politely, and how it ends."""

import email.utils
import gzip
import json
import os
import pty
import signal
import socket
import struct
import subprocess
import threading
import time
import unittest

from sites import CRAWLER, PATIENCE, Site, hang, in_turn, links, reply, run

MANY = [f"/{number}" for number in range(24)]


def reset(peer):
    peer.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    peer.close_connection = True


def endless(peer):
    peer.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
    while True:
        peer.wfile.write(b"a" * 65536)


class Reach(unittest.TestCase):
    def test_each_url_is_fetched_once_however_it_is_spelled_or_reached(self):
        everywhere = links("/", "/~a", "/%7Ea#x", "/b/../~a", "/old", *MANY)
        with Site({"/old": reply(301, Location="/~a")}, otherwise=everywhere) as site:
            pages = site.crawl()
        self.assertEqual(site.requested(), sorted(["/robots.txt", "/", "/~a", "/old", *MANY]))
        self.assertEqual(pages["/old"]["location"], site.url + "/~a")
        self.assertRegex(site.messages, r"^Finished after .*: 27 pages, 0 failed.*\n$")

    def test_it_stays_on_its_host_unless_told_otherwise(self):
        with Site({}, otherwise="") as other:
            pages = {"/": links(other.url + "/a", "/out"), "/out": reply(302, Location=other.url)}
            with Site(pages) as site:
                self.assertCountEqual(site.crawl(), ["/", "/out"])
                self.assertEqual(other.requested(), [])
                site.crawl("--any-host")
        self.assertEqual(other.requested(), ["/", "/a", "/robots.txt"])

    def test_max_pages_is_exact(self):
        with Site({}, otherwise=links(*MANY)) as site:
            self.assertEqual(len(site.crawl("--max-pages", 7)), 7)
        self.assertEqual(len(site.requested()), 7 + 1)
        self.assertIn("Stopped at --max-pages", site.messages)

    def test_depth_is_that_of_the_shortest_path_even_if_that_is_slow(self):
        def slow(peer):
            time.sleep(0.1)
            reply(body=links("/c"))(peer)

        pages = {"/": links("/slow", "/a"), "/slow": slow, "/a": links("/b"), "/b": links("/c")}
        with Site(pages | {"/c": links("/d"), "/d": links("/e")}) as site:
            depths = {path: line["depth"] for path, line in site.crawl("--max-depth", 3).items()}
        self.assertEqual(depths, {"/": 0, "/slow": 1, "/a": 1, "/b": 2, "/c": 2, "/d": 3})


class Manners(unittest.TestCase):
    def test_requests_at_a_time_reach_their_limit_and_never_pass_it(self):
        for options, limit in [((), 4), (("--per-host", 12), 12), (("--concurrency", 2), 2)]:
            together, present, counts = threading.Barrier(limit), set(), []

            def page(peer):
                present.add(peer.path)
                together.wait(PATIENCE)
                time.sleep(0.01)
                counts.append(len(present))
                present.remove(peer.path)
                reply()(peer)

            with Site({"/": links(*MANY)}, otherwise=page) as site:
                site.crawl(*options)
            self.assertEqual(max(counts), limit)

    def test_a_delay_is_kept_whoever_asks_for_it(self):
        for robots, options in [("User-agent: *\nCrawl-delay: 0.1", ()), ("", ("--delay", 0.1))]:
            with Site({"/robots.txt": robots, "/": links(*MANY[:3])}, otherwise="") as site:
                started = time.monotonic()
                site.crawl(*options)
            self.assertEqual(len(site.log), 5)
            for turn, (_, at) in enumerate(site.log):
                self.assertGreaterEqual(at - started, 0.1 * turn)

    def test_a_failure_that_may_pass_is_tried_twice_more_with_growing_waits(self):
        pages = {"/heals": in_turn(reply(502), reply(500), reply()), "/stays": reply(503)}
        with Site(pages | {"/": links(*pages, "/missing")}) as site:
            found = site.crawl()
        self.assertNotIn("error", found["/heals"])
        self.assertEqual(found["/stays"]["status"], 503)
        self.assertEqual(site.requested().count("/missing"), 1)
        first, second = site.gaps("/stays")
        self.assertTrue(first >= 0.25 and second >= 0.5)

    def test_retry_after_quiets_the_whole_host(self):
        def dated(peer):
            reply(503, Retry_After=email.utils.formatdate(time.time() + 2, usegmt=True))(peer)

        for busy in [reply(429, Retry_After=1), dated]:
            with Site({"/": links("/a", "/b")}, otherwise=in_turn(busy, reply(), reply())) as site:
                found = site.crawl("--per-host", 1)
            self.assertEqual([line["status"] for line in found.values()], [200] * 3)
            self.assertGreaterEqual(site.gaps()[2], 0.95)

    def test_a_page_that_asks_for_an_hour_is_given_up(self):
        with Site({"/": links("/a"), "/a": reply(503, Retry_After=3600)}) as site:
            self.assertEqual(site.crawl()["/a"]["status"], 503)
        self.assertEqual(site.requested().count("/a"), 1)


class Failures(unittest.TestCase):
    def assert_contained(self, pages, errors, *options):
        with Site(pages | {"/": links(*pages, "/good"), "/good": ""}) as site:
            found = site.crawl(*options)
        self.assertCountEqual([path for path in found if "error" in found[path]], errors)
        for path, error in errors.items():
            self.assertIn(error, found[path]["error"])
        self.assertEqual(found["/good"]["status"], 200)

    def test_a_bad_page_gets_an_error_and_the_crawl_goes_on(self):
        pages = {
            "/reset": reset,
            "/endless": endless,
            "/bomb": reply(body=gzip.compress(bytes(17 << 20)), Content_Encoding="gzip"),
            "/loop": reply(302, Location="/loop"),
            "/file": reply(302, Location="file:///nothing"),
        }
        errors = ["connection was lost", "too large", "too large", "loop", "http and https"]
        self.assert_contained(pages, dict(zip(pages, errors)))

    def test_a_page_that_hangs_times_out(self):
        self.assert_contained({"/hang": hang}, {"/hang": "timed out"}, "--timeout", 0.3)

    def test_redirects_without_end_are_cut_off(self):
        with Site({}, otherwise=lambda peer: reply(302, Location=peer.path + "x")(peer)) as site:
            self.assertEqual(site.crawl(status=1)["/" + "x" * 10]["error"], "too many redirects")

    def test_an_unusable_start_gives_a_message_and_fails(self):
        robots = "User-agent: *\nDisallow: /private"
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            nowhere = f"http://127.0.0.1:{closed.getsockname()[1]}/"
            with Site({"/robots.txt": robots, "/away": reply(301, Location=nowhere)}) as site:
                for arguments, message in [
                    (["nonsense"], "nonsense: Not a valid absolute URL"),
                    (["file:///nothing"], "http and https"),
                    ([nowhere], "Connection refused"),
                    ([site.url + "/missing"], "HTTP 404"),
                    ([site.url + "/private"], "robots.txt forbids"),
                    ([site.url + "/away"], "--any-host"),
                    ([site.url, "--per-host", 0], "--per-host"),
                    ([site.url, "--max-pages", -1], "--max-pages"),
                ]:
                    done = run(*arguments)
                    self.assertGreater(done.returncode, 0)
                    self.assertIn(message, done.stderr.decode())

    def test_ctrl_c_ends_with_whole_lines_and_a_summary(self):
        # A line is longer than a pipe holds, so the signal comes in the middle of one.
        long = f"<title>{'a' * 100_000}</title>"
        screen, terminal = pty.openpty()
        pages = {"/": links("/hang", *MANY), "/hang": hang}
        with Site(pages, otherwise=long) as site, open(screen, "rb", 0) as shown:
            command = [CRAWLER, site.url, "--timeout", "1000"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal) as crawler:
                os.close(terminal)
                output = crawler.stdout.readline() + crawler.stdout.read(1000)
                crawler.send_signal(signal.SIGINT)
                output += crawler.stdout.read()
            self.assertEqual(crawler.returncode, 130)
            lines = [json.loads(line) for line in output.splitlines()]
            self.assertTrue(output.endswith(b"\n"))
            self.assertRegex(shown.read(65536).decode(), f"Interrupted .*: {len(lines)} pages")

    def test_a_terminal_shows_progress(self):
        screen, terminal = pty.openpty()
        with Site({"/": links("/hang"), "/hang": hang}) as site, open(screen, "rb", 0) as shown:
            command = [CRAWLER, site.url]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal) as crawler:
                os.close(terminal)
                text = b""
                while b"1 page, 0 failed, 0 forbidden by robots.txt, 1 to go" not in text:
                    text += shown.read(65536)
                crawler.terminate()
        self.assertEqual(crawler.returncode, 143)
