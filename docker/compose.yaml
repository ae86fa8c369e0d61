# One daemon, on port 7400 of this machine's loopback. See docs/docker.md.

services:
  diorama:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    ports:
      - "127.0.0.1:7400:7400"
    volumes:
      - data:/var/lib/diorama
    restart: unless-stopped
    # It stores every scene as it stops.
    stop_grace_period: 1m
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

volumes:
  data:
