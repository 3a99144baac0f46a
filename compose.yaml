# Tallyboard with Redis and PostgreSQL. docs/containers.md explains it. CI does not run it.
services:
  web:
    build: .
    ports: ["127.0.0.1:8000:8000"]
    environment:
      REDIS_URL: redis://redis:6379/0
      DATABASE_URL: postgres://tallyboard:${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}@postgres/tallyboard
      ALLOWED_HOSTS: ${ALLOWED_HOSTS:-localhost,127.0.0.1}
      HTTPS: ${HTTPS:-false}
      EMAIL_URL: ${EMAIL_URL:-}
      DEFAULT_FROM_EMAIL: ${DEFAULT_FROM_EMAIL:-}
      TALLYBOARD_TIME_ZONE: ${TALLYBOARD_TIME_ZONE:-UTC}
      TALLYBOARD_PUBLIC_URL: ${TALLYBOARD_PUBLIC_URL:-}
      TALLYBOARD_METRICS_TOKEN: ${TALLYBOARD_METRICS_TOKEN:-}
    volumes: ["data:/data"] # The secret key, the spool, and copies of history.
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
    stop_grace_period: 30s # For the last requests, and the last flush.
    restart: unless-stopped

  redis:
    image: redis:7
    command: ["redis-server", "--appendonly", "yes", "--maxmemory-policy", "noeviction"]
    volumes: ["redis:/data"]
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 5s
      retries: 12
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: tallyboard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "tallyboard"]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  data:
  postgres:
  redis:
