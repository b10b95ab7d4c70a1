"""Neo4j Community, run from its Maven artifacts by `scripts/neo4j/Launcher.java`."""

import hashlib
from pathlib import Path

from . import cache
from .process import Process
from .server import HOST, Record, Server

SOURCES = Path(__file__).resolve().parents[1] / "neo4j"
POM = SOURCES / "pom.xml"

JVM_OPTIONS = (
    "-Xmx2g",
    "-XX:+ExitOnOutOfMemoryError",
    # The packaged server opens the same three; Neo4j reaches into them for direct I/O buffers.
    *(
        f"--add-opens=java.base/{package}=ALL-UNNAMED"
        for package in ("java.nio", "java.io", "sun.nio.ch")
    ),
)

SETTINGS = """\
server.bolt.enabled=true
server.bolt.listen_address={address}
server.bolt.advertised_address={address}
server.memory.pagecache.size=1g
dbms.security.auth_enabled=true
dbms.usage_report.enabled=false
# Otherwise each empty database reserves 256 MB of disk.
db.tx_log.preallocate=false
"""


class Neo4j(Server):
    name = "neo4j"

    def install(self) -> Path:
        digest = hashlib.sha256(POM.read_bytes()).hexdigest()[:12]
        return cache.installed(f"neo4j-{digest}", _fetch_jars)

    def spawn(self, record: Record) -> Process:
        (self.folder / "ready").unlink(missing_ok=True)
        (self.folder / "neo4j.conf").write_text(SETTINGS.format(address=f"{HOST}:{record.port}"))
        java = [cache.program("java"), *JVM_OPTIONS, "-cp", f"{self.install()}/*"]
        command = [*java, str(SOURCES / "Launcher.java"), str(self.folder)]
        return Process.spawn(command, env={"NEO4J_PASSWORD": record.password}, log=self.log)

    def answers(self, record: Record) -> bool:
        # The port opens before the password is set, so only the launcher knows.
        return (self.folder / "ready").exists()

    def target(self, record: Record) -> str:
        return f"bolt://neo4j:{record.password}@{HOST}:{record.port}"


def _fetch_jars(folder: Path) -> None:
    goal = ("dependency:copy-dependencies", "-DincludeScope=runtime", f"-DoutputDirectory={folder}")
    cache.run("mvn", "--batch-mode", "--quiet", "--file", POM, *goal)
