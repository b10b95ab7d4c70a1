# Graph servers for Lorepath, reachable from this machine only. Start one with `docker compose up -d NAME`.
#
#   neo4j      bolt://neo4j:lorepath-dev@127.0.0.1:7687   (its browser is on port 7474)
#   falkordb   falkordb://127.0.0.1:6379/memorygraph
#   memgraph   Bolt on 127.0.0.1:7688, with no password
#
# To choose Neo4j's password (8 characters or more, no slash), set LOREPATH_NEO4J_PASSWORD before the
# first start. The volume keeps the first password, so keep the variable set for the health check.
name: lorepath

services:
  neo4j:
    image: neo4j:5.26.30
    ports:
      - "127.0.0.1:7687:7687"
      - "127.0.0.1:7474:7474"
    environment:
      NEO4J_AUTH: neo4j/${LOREPATH_NEO4J_PASSWORD:-lorepath-dev}
      NEO4J_dbms_usage__report_enabled: "false"
    volumes:
      - neo4j:/data
    healthcheck:
      test: ["CMD-SHELL", 'cypher-shell -u neo4j -p "$${NEO4J_AUTH#neo4j/}" "RETURN 1"']
      interval: 10s
      timeout: 20s
      retries: 5
      start_period: 60s

  falkordb:
    image: falkordb/falkordb-server:v4.22.1
    ports:
      - "127.0.0.1:6379:6379"
    environment:
      # With snapshots alone, a crash loses acknowledged writes.
      REDIS_ARGS: --appendonly yes --appendfsync always
    volumes:
      - falkordb:/var/lib/falkordb/data
    healthcheck:
      # The reply, not the exit status, tells whether the log is still being replayed.
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 5s
      timeout: 5s
      retries: 5
      start_period: 30s

  memgraph:
    image: memgraph/memgraph:3.12.0
    ports:
      # Neo4j has the usual Bolt port.
      - "127.0.0.1:7688:7687"
    command:
      # By default the log is synced only once in 100,000 transactions.
      - --storage-wal-file-flush-every-n-tx=1
      - --telemetry-enabled=false
    volumes:
      - memgraph:/var/lib/memgraph
    healthcheck:
      test: ["CMD-SHELL", "echo 'RETURN 1;' | mgconsole"]
      interval: 5s
      timeout: 5s
      retries: 5
      start_period: 30s

volumes:
  neo4j:
  falkordb:
  memgraph:
