"""The websocket routes through the real websocket_bridge, in a network of this module's own."""
import socket

from harness import TIMEOUT, Case, needs_perfetto
from perfetto_daemons import Daemons, enter_private_network
from phone import Phone
from probe import Probe


@needs_perfetto("traced", "traced_probes", "websocket_bridge")
class RealBridge(Case):
    def setUp(self):
        super().setUp()
        enter_private_network()
        self.daemons, self.probe = Daemons(self), Probe(self)

    def test_commands_reach_a_phone_until_the_adb_server_goes(self):
        phone = Phone(self)
        phone.attach()
        via = self.daemons.start_bridge() + "/adb"
        self.assertEqual(self.probe.do("connect", via), phone.serial)
        data = bytes(range(256)) * 1000
        self.probe.run("cat > /data/local/tmp/f", data)
        self.assertEqual(self.probe.run("cat /data/local/tmp/f"), (0, data, b""))
        phone.server.kill()
        self.probe.fails("gone", "it cannot reach an adb server", "traced")

    def test_an_unread_websocket_stalls_no_other(self):
        path = str(self.dir / "flood.sock")
        listener = socket.create_server(path, family=socket.AF_UNIX)
        self.addCleanup(listener.close)
        self.env["PERFETTO_CONSUMER_SOCK_NAME"] = path
        self.probe.do("connect", self.daemons.start_bridge() + "/traced")
        unread, other = self.probe.do("traced"), self.probe.do("traced")
        listener.accept()[0].close()  # connecting has made one, to look
        for data in (bytes(32 << 20), b"next"):
            with listener.accept()[0] as peer:
                peer.settimeout(TIMEOUT)
                peer.sendall(data)
        self.assertEqual(self.probe.read(other, 4), b"next")
        self.assertEqual(self.probe.do("drain", unread), 32 << 20)
