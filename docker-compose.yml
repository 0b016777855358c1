# `docker compose up` needs no settings. docs/stack.md describes the stack.
name: coablate

x-confined: &confined
  read_only: true
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  logging: {driver: local}
  # The images are built here, so no registry is asked for their names.
  pull_policy: never

x-lasting: &lasting
  <<: *confined
  restart: unless-stopped

x-settings: &settings
  COABLATE_HOME: /data
  COABLATE_SECRETS: /secrets
  COABLATE_S3_URL: http://minio:9000/coablate
  COABLATE_PATIENCE_SECONDS: ${COABLATE_PATIENCE_SECONDS:-900}

x-prefect-settings: &prefect-settings
  DO_NOT_TRACK: "1"
  PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"
  PREFECT_HOME: /data/prefect
  PREFECT_PROFILES_PATH: /secrets/prefect.toml

# The first success ends the start period, so a long one delays only the news of a failure.
x-often: &often
  interval: 20s
  timeout: 1m
  retries: 3
  start_period: 30m

x-service: &service
  <<: *lasting
  environment:
    <<: *settings
    COABLATE_WORKERS: ${COABLATE_SLOTS:-2}
    COABLATE_METRICS_LISTEN: 0.0.0.0:9464
    COABLATE_DRAIN_SECONDS: "20"
    COABLATE_FROZEN_SECONDS: ${COABLATE_FROZEN_SECONDS:-300}
  stop_grace_period: 30s
  volumes: ["secrets:/secrets:ro", "services:/data"]
  # Docker picks the host's port, so that there can be several replicas.
  ports: ["127.0.0.1::50051"]
  healthcheck:
    <<: *often
    test: [CMD, curl, -fsS, --noproxy, "*", "http://localhost:9464/health"]
  depends_on:
    minio: {condition: service_healthy}

services:
  secrets:
    <<: *confined
    image: coablate-flows
    # For all that run this image, since two builds of one name can collide.
    build: {context: ., target: flows}
    command: [coablate, stack, secrets, /secrets]
    volumes: ["secrets:/secrets"]

  minio:
    <<: *lasting
    image: ${MINIO_IMAGE:-coablate-minio}
    build: {context: ., target: minio}
    entrypoint: [minio]
    command: [server, --quiet, --address, "0.0.0.0:9000", --certs-dir, /tmp/certs, /data]
    environment:
      MINIO_ROOT_USER_FILE: /secrets/coablate_s3_access_key
      MINIO_ROOT_PASSWORD_FILE: /secrets/coablate_s3_secret_key
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    volumes: ["secrets:/secrets:ro", "store:/data"]
    ports: ["127.0.0.1:${MINIO_PORT:-9000}:9000"]
    healthcheck:
      <<: *often
      test: [CMD, curl, -fsS, --noproxy, "*", "http://localhost:9000/minio/health/cluster"]
    depends_on:
      secrets: {condition: service_completed_successfully}

  postgres:
    <<: *lasting
    image: ${POSTGRES_IMAGE:-postgres:17}
    pull_policy: missing
    user: postgres
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD_FILE: /secrets/postgres_password
    tmpfs: [/tmp, "/var/run/postgresql:mode=1777"]
    volumes: ["secrets:/secrets:ro", "postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *often
      # Over TCP, because the server that first sets the database up listens on a socket only.
      test: [CMD, pg_isready, --host, localhost, --port, "5432", --username, prefect]
    depends_on:
      secrets: {condition: service_completed_successfully}

  prefect:
    <<: *lasting
    image: coablate-flows
    command: [prefect, server, start, --host, 0.0.0.0, --port, "4200"]
    environment:
      <<: *prefect-settings
      PGPASSFILE: /secrets/pgpass
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://prefect@postgres:5432/prefect
      # On a busy machine, Prefect's 5 and 10 seconds pass while the database is well.
      PREFECT_SERVER_DATABASE_CONNECTION_TIMEOUT: "60"
      PREFECT_SERVER_DATABASE_TIMEOUT: "60"
      PREFECT_SERVER_ANALYTICS_ENABLED: "false"
      # No other site's page may call it.
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: ""
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /data/ui
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
    volumes: ["secrets:/secrets:ro", "prefect:/data"]
    ports: ["127.0.0.1:${PREFECT_PORT:-4200}:4200"]
    healthcheck:
      <<: *often
      test: [CMD, curl, -fsS, --noproxy, "*", "http://localhost:4200/api/health"]
    depends_on:
      postgres: {condition: service_healthy}

  lemmatizer:
    <<: *service
    image: coablate-lemmatizer
    scale: ${LEMMATIZER_REPLICAS:-1}
    build: {context: ., target: lemmatizer}
    command: [coablate, serve, lemmatizer, --listen, "0.0.0.0:50051"]

  parser:
    <<: *service
    image: coablate-parser
    scale: ${PARSER_REPLICAS:-1}
    build:
      context: .
      target: parser
      args: {STANZA: "${COABLATE_STANZA:-yes}", TORCH_INDEX: null}
    command: [coablate, serve, parser, --listen, "0.0.0.0:50051"]

  filter:
    <<: *service
    image: coablate-filter
    scale: ${FILTER_REPLICAS:-1}
    build: {context: ., target: filter}
    command: [coablate, serve, filter, --listen, "0.0.0.0:50051"]

  trainer:
    <<: *service
    image: coablate-trainer
    scale: ${TRAINER_REPLICAS:-1}
    build:
      context: .
      target: trainer
      args: {TRANSFORMERS: "${COABLATE_TRANSFORMERS:-no}", TORCH_INDEX: null}
    command: [coablate, serve, trainer, --listen, "0.0.0.0:50051"]

  evaluator:
    <<: *service
    image: coablate-evaluator
    scale: ${EVALUATOR_REPLICAS:-1}
    build:
      context: .
      target: evaluator
      args:
        BEST: "${COABLATE_BEST:-no}"
        TRANSFORMERS: "${COABLATE_TRANSFORMERS:-no}"
        TORCH_INDEX: null
    command: [coablate, serve, evaluator, --listen, "0.0.0.0:50051"]

  worker:
    <<: *lasting
    image: coablate-flows
    command: [coablate, stack, worker, --listen, "0.0.0.0:4300"]
    environment:
      <<: [*settings, *prefect-settings]
      # Calls that find no free slot wait, so this need only exceed the slots of all replicas.
      COABLATE_WORKERS: ${COABLATE_STEPS:-32}
      COABLATE_PREFECT_URL: http://prefect:4200/api
      PREFECT_API_URL: http://prefect:4200/api
      COABLATE_RESULTS_URL: http://127.0.0.1:${RESULTS_PORT:-4300}
      COABLATE_INPUTS: /inputs
      COABLATE_LEMMATIZER_ADDRESS: lemmatizer:50051
      COABLATE_PARSER_ADDRESS: parser:50051
      COABLATE_FILTER_ADDRESS: filter:50051
      COABLATE_TRAINER_ADDRESS: trainer:50051
      COABLATE_EVALUATOR_ADDRESS: evaluator:50051
    stop_grace_period: 30s
    volumes: ["secrets:/secrets:ro", "worker:/data", "${COABLATE_INPUTS:-./examples}:/inputs:ro"]
    ports: ["127.0.0.1:${RESULTS_PORT:-4300}:4300"]
    healthcheck:
      <<: *often
      test: [CMD, curl, -fsS, --noproxy, "*", "http://localhost:4300/health"]
    depends_on:
      prefect: {condition: service_healthy}
      lemmatizer: {condition: service_healthy}
      parser: {condition: service_healthy}
      filter: {condition: service_healthy}
      trainer: {condition: service_healthy}
      evaluator: {condition: service_healthy}

  # `docker compose run --rm demo`
  demo:
    <<: *confined
    profiles: [tools]
    image: coablate-demo
    build: {context: ., target: demo}
    command: [coablate, run, /opt/coablate/examples/demo/study.yaml, --remote, --out, /tmp/demo]
    environment:
      <<: *settings
      COABLATE_HOME: /tmp/home
      COABLATE_PREFECT_URL: http://prefect:4200/api
    volumes: ["secrets:/secrets:ro"]
    depends_on:
      worker: {condition: service_healthy}

  # `eval "$(docker compose run --rm -T env)"`
  env:
    <<: *confined
    profiles: [tools]
    image: coablate-flows
    command: [coablate, stack, env]
    environment:
      <<: *settings
      COABLATE_S3_URL: http://127.0.0.1:${MINIO_PORT:-9000}/coablate
      COABLATE_PREFECT_URL: http://127.0.0.1:${PREFECT_PORT:-4200}/api
    volumes: ["secrets:/secrets:ro"]
    # What it prints is secret.
    logging: {driver: none}

volumes:
  secrets:
  store:
  postgres:
  prefect:
  services:
  worker:
