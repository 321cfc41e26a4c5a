# PostgreSQL, the server and a worker.
#
#   docker compose run --rm server keys create admin --scope admin    # prints the first key
#   docker compose up -d
#
# STASH_ settings go in a .env file beside this one. See docs/production.md.
name: stash

x-service: &service
  restart: unless-stopped
  security_opt: [no-new-privileges:true]
  logging:
    driver: local

x-stash: &stash
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  env_file:
    - { path: .env, required: false }
  environment:
    STASH_POSTGRES_DSN: postgres://stash@postgres/stash?passfile=/secrets/pgpass
  volumes: ["postgres-secrets:/secrets:ro"]
  networks: [default, database]
  depends_on:
    postgres: { condition: service_healthy }

services:
  server:
    <<: *stash
    command: [serve, --host, 0.0.0.0, --http-port, "9090", --no-worker]
    ports: ["${LISTEN_ADDRESS:-127.0.0.1}:${LISTEN_PORT:-8080}:8080"]

  worker:
    <<: *stash
    command: [worker, --host, 0.0.0.0, --http-port, "9090"]

  postgres:
    <<: *service
    image: &postgres-image pgvector/pgvector:pg18
    # Statements and the details of errors can quote a memory, so they stay out of the log.
    command: >-
      postgres -c shared_buffers=256MB -c autovacuum_naptime=10s -c random_page_cost=1.1 -c jit=off
      -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_USER: stash
      POSTGRES_PASSWORD_FILE: /secrets/password
    volumes: ["postgres-data:/var/lib/postgresql", "postgres-secrets:/secrets:ro"]
    networks: [database]
    shm_size: 256mb
    healthcheck:
      # By TCP, because the temporary server of the first start listens on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, stash]
      interval: 2s
      retries: 60
    depends_on:
      secrets: { condition: service_completed_successfully }

  # Makes up the passwords on the first start.
  secrets:
    image: *postgres-image
    entrypoint: [sh, /make-secrets.sh, /postgres, /grafana]
    network_mode: none
    volumes:
      - ./deploy/make-secrets.sh:/make-secrets.sh:ro
      - postgres-secrets:/postgres
      - grafana-secrets:/grafana

  prometheus:
    <<: *service
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus-data:/prometheus"]

  grafana:
    <<: *service
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/password
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - grafana-secrets:/secrets:ro
      - grafana-data:/var/lib/grafana
    depends_on:
      secrets: { condition: service_completed_successfully }

networks:
  database:
    internal: true

volumes:
  postgres-data:
  postgres-secrets:
  prometheus-data:
  grafana-data:
  grafana-secrets:
