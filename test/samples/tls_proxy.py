"""The TLS proxy between real clients and a real nginx. Usage: tls_proxy.py TLS_PROXY"""

import os
import random
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

PROXY = Path(sys.argv[1]).resolve()
NGINX = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin") or "nginx"
LARGE = random.Random(1).randbytes(8 << 20)
REQUEST = b"GET /hello HTTP/1.0\r\n\r\n"

NGINX_CONF = """
daemon off; master_process off; pid nginx.pid;
events {}
http {
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
  scgi_temp_path .;
  server {
    listen 127.0.0.1:%d;
    root .;
    location /hello { return 200 "hello from nginx"; }
  }
}
"""


def run(*command, **options):
    return subprocess.run([*map(str, command)], capture_output=True, timeout=60, **options)


def read_to_end(connection):
    return b"".join(iter(lambda: connection.recv(65536), b""))


def accepts(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


def wait_until(condition):
    for _ in range(2000):
        if condition():
            return
        time.sleep(0.01)
    raise TimeoutError


class Proxy(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        os.chdir(cls.enterClassContext(tempfile.TemporaryDirectory()))
        Path("large").write_bytes(LARGE)
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 1"
        names = "-subj /CN=proxy -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
        run(*request.split(), *names.split(), check=True)

        # Until nginx listens, a socket that is only bound keeps its port from being given away.
        with socket.socket() as placeholder:
            placeholder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            placeholder.bind(("127.0.0.1", 0))
            cls.nginx_port = placeholder.getsockname()[1]
            Path("nginx.conf").write_text(NGINX_CONF % cls.nginx_port)
            nginx = subprocess.Popen([NGINX, "-p", os.getcwd(), "-c", "nginx.conf", "-e", "stderr"])
            cls.addClassCleanup(nginx.wait)
            cls.addClassCleanup(nginx.kill)
            wait_until(lambda: accepts(placeholder.getsockname()))

    def start(self, *options, upstream=None):
        upstream_port = upstream.getsockname()[1] if upstream else self.nginx_port
        command = [PROXY, "--cert", "cert.pem", "--key", "key.pem", "--port", 0, "--workers", 2]
        command += ["--upstream-port", upstream_port, *options]
        self.proxy = subprocess.Popen(
            [*map(str, command)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        self.addCleanup(self.proxy.communicate)
        self.addCleanup(self.proxy.kill)
        self.address = "127.0.0.1", int(self.proxy.stdout.readline().rpartition(":")[2])

    def stop(self):
        """Gives what the proxy has logged."""
        self.proxy.send_signal(signal.SIGTERM)
        self.assertEqual(self.proxy.wait(20), 0)
        return self.proxy.stderr.read()

    def connect(self, patience=20):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations("cert.pem")
        plain = socket.create_connection(self.address, timeout=patience)
        return self.enterContext(context.wrap_socket(plain, server_hostname="127.0.0.1"))

    def curl(self, path, *options):
        url = "https://%s:%d" % self.address + path
        return run("curl", "-q", "-sS", "--noproxy", "*", "--cacert", "cert.pem", *options, url)

    def s_client(self, *options):
        command = "openssl s_client -ign_eof -CAfile cert.pem -verify_return_error -connect".split()
        return run(*command, "%s:%d" % self.address, *options, input=REQUEST)

    def test_curl_gets_a_large_file_intact_over_both_versions_of_tls(self):
        self.start()
        for version in ["--tls-max", "1.2"], ["--tlsv1.3"]:
            ended = self.curl("/large", *version)
            self.assertTrue(ended.stdout == LARGE, ended.stderr)
        self.stop()

    def test_s_client_sees_a_clean_close_resumes_its_session_and_cannot_use_tls_1_1(self):
        self.start()
        for version in "-tls1_2", "-tls1_3":
            first = self.s_client(version, "-sess_out", "session")
            self.assertEqual(first.returncode, 0, first.stderr)
            self.assertRegex(first.stdout, b"(?s)hello from nginx.*closed")
            self.assertRegex(self.s_client(version, "-sess_in", "session").stdout, b"Reused, TLS")
        self.assertNotEqual(self.s_client("-tls1_1", "-cipher", "ALL:@SECLEVEL=0").returncode, 0)
        self.assertIn("unsupported protocol", self.stop())

    def test_a_silent_or_plain_client_is_dropped_and_disturbs_no_other(self):
        self.start("--handshake-timeout", 1.5)
        with socket.create_connection(self.address, timeout=20) as silent:
            run("curl", "-q", "--noproxy", "*", "http://%s:%d" % self.address)
            self.assertEqual(self.curl("/hello").stdout, b"hello from nginx")
            self.assertEqual(silent.recv(1), b"")
        log = self.stop()
        self.assertRegex(log, r"127\.0\.0\.1:\d+: handshake: .*timed out")
        self.assertIn("http request", log)

    def test_an_idle_connection_is_dropped(self):
        self.start("--idle-timeout", 0.05)
        self.assertEqual(self.connect().recv(1), b"")
        self.assertRegex(self.stop(), r"relay between .* \(idle\)")

    def test_an_upstream_that_refuses_or_never_answers_is_logged(self):
        with socket.socket() as upstream:
            upstream.bind(("127.0.0.1", 0))
            self.start("--connect-timeout", 0.3, upstream=upstream)
            self.assertNotEqual(self.curl("/hello").returncode, 0)
            # A listener whose queue is full drops further attempts without a word.
            upstream.listen(0)
            with socket.create_connection(upstream.getsockname()):
                self.assertNotEqual(self.curl("/hello").returncode, 0)
        self.assertRegex(self.stop(), r"upstream: .*refused\n.*upstream: .*timed out")

    def test_a_client_past_the_cap_waits_until_another_has_left(self):
        self.start("--max-connections", 1)
        first = self.connect()
        with self.assertRaises(TimeoutError):
            self.connect(patience=0.2)
        first.close()
        self.assertEqual(self.curl("/hello").stdout, b"hello from nginx")

    def test_a_signal_lets_open_connections_finish_but_only_for_the_grace_period(self):
        self.start("--grace", 2)
        busy, idle = self.connect(), self.connect()
        self.proxy.send_signal(signal.SIGTERM)
        wait_until(lambda: not accepts(self.address))
        busy.sendall(REQUEST)
        self.assertIn(b"hello from nginx", read_to_end(busy))
        self.assertEqual(idle.recv(1), b"")
        self.assertEqual(self.proxy.wait(20), 0)

    def test_bad_input_gets_a_message_that_names_the_cause(self):
        for options, message in [
            ("--cert absent --key key.pem", "read absent: No such file"),
            ("--cert cert.pem --key cert.pem", "private key from cert.pem"),
            ("--cert cert.pem --key key.pem --idle-timeout 0", "--idle-timeout"),
        ]:
            ended = run(PROXY, "--port", 0, "--upstream-port", self.nginx_port, *options.split())
            self.assertNotEqual(ended.returncode, 0)
            self.assertIn(message, ended.stderr.decode())


unittest.main(argv=sys.argv[:1])
