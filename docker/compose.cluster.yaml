# Three daemons and their PostgreSQL, on ports 7401 to 7403 of this machine's loopback. See docs/docker.md.

x-daemon: &daemon
  build:
    context: ..
    dockerfile: docker/Dockerfile
  restart: unless-stopped
  # It hands its scenes over as it stops.
  stop_grace_period: 1m
  read_only: true
  tmpfs:
    - /tmp
  cap_drop:
    - ALL
  security_opt:
    - no-new-privileges:true
  environment:
    DIORAMA_STORE: postgresql://diorama@postgres/diorama
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a password for the database}
  # Only for the first admin token, with which `diorama` then works in each container.
  volumes:
    - token:/var/lib/diorama
  depends_on:
    postgres:
      condition: service_healthy

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: diorama
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server of the first set-up listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=diorama]
      interval: 2s
      retries: 30

  diorama-1:
    <<: *daemon
    hostname: diorama-1
    command: ["--advertise", "http://diorama-1:7400"]
    ports:
      - "127.0.0.1:7401:7400"

  diorama-2:
    <<: *daemon
    hostname: diorama-2
    command: ["--advertise", "http://diorama-2:7400"]
    ports:
      - "127.0.0.1:7402:7400"

  diorama-3:
    <<: *daemon
    hostname: diorama-3
    command: ["--advertise", "http://diorama-3:7400"]
    ports:
      - "127.0.0.1:7403:7400"

volumes:
  database:
  token:
