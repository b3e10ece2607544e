"""heaplapse against the real traced, traced_probes, heapprofd, bridge and trace processor."""
from harness import Case, needs_perfetto
from perfetto_daemons import Daemons
from traced_contract import TracedContract


@needs_perfetto("traced", "traced_probes")
class Contract(TracedContract, Case):
    def setUp(self):
        super().setUp()
        self.connect = Daemons(self).connect
