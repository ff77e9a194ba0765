# `docker compose up`, then `docker compose exec whatsit whatsit link`. docs/deploy.md has the rest.
name: whatsit

services:
  whatsit:
    image: whatsit:cpu
    pull_policy: build
    build:
      context: .
      dockerfile: docker/Dockerfile
      target: cpu
    env_file:
      - path: .env # Any WHATSIT_ setting.
        required: false
    environment:
      WHATSIT_API_KEY: ${WHATSIT_API_KEY:-}
      WHATSIT_PORT: "8000"
      WHATSIT_PUBLIC_URL: ${WHATSIT_PUBLIC_URL:-http://localhost:${WHATSIT_PORT:-8000}}
      WHATSIT_FRAMES_URL: /frames
      WHATSIT_REDIS_URL: redis://redis:6379
    ports:
      - 127.0.0.1:${WHATSIT_PORT:-8000}:8000
    networks: [default, store]
    volumes:
      - /tmp # Uploads wait here, on disk, while they are decoded.
      - backups:/data
      - frames:/frames
    depends_on:
      redis:
        condition: service_healthy
    init: true
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 70s # Uploads get 60 seconds to finish.
    restart: unless-stopped
    logging: &rotated
      driver: local

  redis:
    image: redis:8-alpine
    command: >-
      redis-server --appendonly yes --appendfsync always --maxmemory-policy noeviction
      --maxmemory ${REDIS_MAXMEMORY:-2gb} --save "" --protected-mode no
    networks: [store]
    volumes:
      - redis:/data
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 2s
      timeout: 2s
      start_period: 5m # It reads its whole log before it answers.
    restart: unless-stopped
    logging: *rotated

networks:
  store:
    internal: true # Only the service can reach Redis.

volumes:
  backups:
  frames:
  redis:
