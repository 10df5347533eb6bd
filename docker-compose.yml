# See docs/reference/operations.md. The passwords go into URLs, so make them with `openssl rand -hex 24`.
name: pawl

x-store: &store
  DATABASE_URL: postgresql://pawl:${POSTGRES_PASSWORD:?is not set; see docs/reference/operations.md}@postgres:5432/pawl
  REDIS_URL: redis://:${REDIS_PASSWORD:?is not set; see docs/reference/operations.md}@redis:6379
  PAWL_LOG_LEVEL:
  PAWL_PROVIDER_CONCURRENCY:

x-pawl: &pawl
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: pawl
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?is not set; see docs/reference/operations.md}
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    volumes: ['postgres:/var/lib/postgresql']
    healthcheck:
      # Over TCP, where the server that sets up a new volume does not listen.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=pawl]
      interval: 5s
      retries: 24

  # The queue is rebuilt from Postgres, so Redis keeps nothing on disk.
  redis:
    image: redis:7
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?is not set; see docs/reference/operations.md}
    command: [redis-server, --save, '', --maxmemory-policy, noeviction, --requirepass, '${REDIS_PASSWORD:?}']
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      retries: 24

  api:
    <<: *pawl
    command: [serve, --host, 0.0.0.0, --port, '7295', --concurrency, '0']
    environment:
      <<: *store
      PAWL_TOKEN: ${PAWL_TOKEN:?is not set; see docs/reference/operations.md}
      PAWL_REQUESTS_PER_MINUTE:
      PAWL_WEBHOOK_SECRET:
    ports: ['127.0.0.1:7295:7295']
    security_opt: [no-new-privileges]

  worker:
    <<: *pawl
    command: [worker, --host, 0.0.0.0, --port, '7295', --concurrency, '${PAWL_WORKER_SLOTS:-8}']
    environment:
      <<: *store
      ANTHROPIC_API_KEY:
      OPENAI_API_KEY:
      CLAUDE_CODE_OAUTH_TOKEN:
    # The sandbox makes namespaces and mounts a /proc, which Docker's defaults forbid. It needs no capability.
    security_opt: [no-new-privileges, seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    # Each worker has a volume of its own, for its worktrees and its cache.
    volumes: [/data]
    # The trials in hand are paid for, so they may finish.
    stop_grace_period: 15m
    deploy:
      replicas: 2

volumes:
  postgres:
