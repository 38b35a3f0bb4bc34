# Tieout on PostgreSQL and Redis. Settings go in a file named .env: see docs/running.md.
name: tieout

x-tieout: &tieout
  build: .
  init: true
  restart: unless-stopped
  env_file:
    - path: .env
      required: false
  environment:
    TIEOUT_HOME: /data
    DATABASE_URL: postgresql://tieout:${POSTGRES_PASSWORD:?set it in .env, in letters and digits}@postgres/tieout
    REDIS_URL: redis://redis/0
  volumes:
    - home:/data
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  web:
    <<: *tieout
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *tieout
    command: celery --app apps.site.celery worker --without-mingle --without-gossip --without-heartbeat
    stop_grace_period: 1m

  scheduler:
    <<: *tieout
    command: celery --app apps.site.celery beat

  migrate:
    <<: *tieout
    command: python manage.py migrate --no-input
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: tieout
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # By TCP, as the image's first, temporary server listens on its socket alone.
      test: pg_isready --host 127.0.0.1 --username tieout
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    # The queue carries only wake-ups, so nothing in it needs saving.
    command: ["redis-server", "--save", ""]
    healthcheck:
      test: redis-cli ping
      interval: 2s
      retries: 30

volumes:
  home:
  database:
