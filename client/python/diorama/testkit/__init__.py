"""For testing a program that speaks to Diorama. docs/testkit.md is the guide.

with testkit.Daemon(faults="all", fault_seed=7) as daemon:
    scene = daemon.connect("lab")
    daemon.apply("lab", [{"op": "create", "name": "arm"}])
    scene.sync()
    assert testkit.view_hash(scene) == daemon.hash("lab").hash
"""

from ._daemon import Daemon, FaultCounts, HashedView
from ._hash import view_hash

__all__ = ["Daemon", "FaultCounts", "HashedView", "view_hash"]
