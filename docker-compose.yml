# docs/running.md goes through this from start to end.
name: turnbot

x-turnbot: &turnbot
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  # The last three let bubblewrap run, which hides the bot's secrets from agents and gate scripts.
  security_opt:
    - no-new-privileges:true
    - seccomp=unconfined # Docker's own filter forbids user namespaces
    - apparmor=unconfined # its own profile forbids mounts
    - systempaths=unconfined # a new /proc cannot be mounted while parts of the old one are masked
  depends_on:
    redis: { condition: service_healthy }
  logging:
    driver: local

x-redis-url: &redis-url redis://:${REDIS_PASSWORD:-}@redis:6379

services:
  bot:
    <<: *turnbot
    env_file: [{ path: .env, required: false }]
    environment:
      REDIS_URL: *redis-url
    volumes: ["bot:/home/node"]
    healthcheck:
      test: [CMD, turnbot, health]
      interval: 30s
      timeout: 10s
      start_period: 60s

  # It gets these variables and no chat token.
  worker:
    <<: *turnbot
    profiles: [worker]
    command: [worker, --runners, "claude,codex"]
    environment:
      REDIS_URL: *redis-url
      TURNBOT_KEY: ${TURNBOT_KEY:-}
      TURNBOT_REPO: ${TURNBOT_REPO:-}
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
    volumes: ["worker:/home/node"]
    # `turnbot health` asks a bot, and there is none in this container.
    healthcheck: { disable: true }

  # It publishes no port and keeps nothing on disk: all that it holds is derived again from git.
  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command: [redis-server, --maxmemory-policy, noeviction, --save, "", --requirepass, "${REDIS_PASSWORD:-}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:-}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      timeout: 3s

volumes:
  bot:
  worker:
