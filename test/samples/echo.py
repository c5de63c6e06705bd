"""The echo samples, as a user meets them. Usage: echo.py ECHO_SERVER ECHO_CLIENT"""

import os
import random
import signal
import socket
import subprocess
import sys
import threading
import unittest

SERVER, CLIENT = sys.argv[1:3]


def run(*command, **options):
    return subprocess.run([*map(str, command)], capture_output=True, timeout=60, **options)


class Echo(unittest.TestCase):
    def start_server(self):
        server = subprocess.Popen([SERVER, "--port", "0", "--workers", "2"], stdout=subprocess.PIPE)
        self.addCleanup(server.communicate)
        self.addCleanup(server.kill)
        announcement = server.stdout.readline().decode()
        self.assertRegex(announcement, r"^listening on 127\.0\.0\.1:\d+\n$")
        return server, int(announcement.rpartition(":")[2])

    def assert_fails_with(self, ended, message):
        self.assertNotEqual(ended.returncode, 0)
        self.assertIn(message, ended.stderr.decode())

    def test_a_large_stream_through_socat_comes_back_identical(self):
        _, port = self.start_server()
        sent = random.Random(1).randbytes(32 << 20)
        ended = run("socat", "-b65536", "-t30", "-", f"TCP:127.0.0.1:{port}", input=sent)
        self.assertTrue(ended.stdout == sent, ended.stderr)

    def test_the_client_reports_a_rate_even_for_messages_larger_than_a_socket_holds(self):
        _, port = self.start_server()
        for size, connections in (64, 20), (8 << 20, 1):
            load = "--bytes", size, "--connections", connections, "--seconds", 0.05
            ended = run(CLIENT, "--port", port, *load)
            self.assertRegex(ended.stdout.decode(), r"\n\d+ messages/s\nround trip: p50 \d+ us")

    def test_a_signal_ends_the_server_cleanly_even_with_a_client_connected(self):
        server, _ = self.start_server()
        server.send_signal(signal.SIGINT)
        self.assertEqual(server.wait(20), 0)

        server, port = self.start_server()
        with socket.create_connection(("127.0.0.1", port), timeout=20) as idle:
            idle.send(b"x")
            self.assertEqual(idle.recv(1), b"x")
            server.send_signal(signal.SIGTERM)
            self.assertEqual(server.wait(20), 0)

    def test_the_client_notices_a_wrong_byte(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:

            def answer_wrongly():
                with listener.accept()[0] as peer:
                    message = peer.recv(64, socket.MSG_WAITALL)
                    peer.sendall(message[:-1] + bytes([message[-1] ^ 1]))

            threading.Thread(target=answer_wrongly, daemon=True).start()
            ended = run(CLIENT, "--port", listener.getsockname()[1], "--connections", 1)
        self.assert_fails_with(ended, "other bytes")

    def test_bad_input_gets_a_message_that_names_the_cause(self):
        with socket.socket() as taken:
            taken.bind(("127.0.0.1", 0))
            port = taken.getsockname()[1]
            self.assert_fails_with(run(SERVER, "--port", port), f":{port}: Address already in use")
            self.assert_fails_with(run(CLIENT, "--port", port), f":{port}: Connection refused")
        self.assert_fails_with(run(SERVER, "--host", "127.0.0.300"), '"127.0.0.300" is not a')
        self.assert_fails_with(run(SERVER, "--port", 70000), "--port")
        self.assert_fails_with(run(SERVER, "--port", 0, "--workers", -1), "--workers")
        for name in "WHORL_WORKERS", "WHORL_BACKEND":
            ended = run(SERVER, "--port", 0, env={**os.environ, name: "many"})
            self.assert_fails_with(ended, name)


unittest.main(argv=sys.argv[:1])
