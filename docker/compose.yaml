name: affectbench

x-affectbench: &affectbench
  image: affectbench:0.2.0
  pull_policy: never
  init: true
  # The group of docker/files, which the containers' user shares with you.
  group_add: ["${FILES_GROUP:?set it in docker/.env to what `id -g` prints}"]
  restart: unless-stopped

x-worker: &worker
  <<: *affectbench
  depends_on:
    postgres: {condition: service_healthy}
    prefect: {condition: service_healthy}
  # Keys and AFFECTBENCH_LLM_URL. None may stand under `environment` too, which would win even if empty.
  env_file: [{path: keys.env, required: false}]
  environment:
    AFFECTBENCH_DATABASE_URL: &warehouse postgresql://affectbench:${POSTGRES_PASSWORD:?set it in docker/.env}@postgres/affectbench
    AFFECTBENCH_PREFECT_URL: http://prefect:4200
    AFFECTBENCH_PREFECT_PASSWORD: ${PREFECT_PASSWORD:?set it in docker/.env}
  healthcheck:
    test: [CMD, affectbench, sql, SELECT 1]
    interval: 60s
    timeout: 30s

services:
  postgres:
    image: postgres:17.2-bookworm
    restart: unless-stopped
    shm_size: 1gb
    environment:
      POSTGRES_USER: affectbench
      POSTGRES_DB: affectbench
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    ports: ["127.0.0.1:5432:5432"]
    volumes: [warehouse:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, affectbench]
      interval: 5s
      retries: 20

  prefect:
    <<: *affectbench
    pull_policy: build  # Only here: two services cannot build one tag at once.
    build: {context: .., dockerfile: docker/Dockerfile, target: cpu}
    command: [server, --host, 0.0.0.0, --port, "4200"]
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      AFFECTBENCH_DATABASE_URL: *warehouse
      AFFECTBENCH_ANNOTATION_URL: ${ANNOTATION_URL:-http://127.0.0.1:4300}
      AFFECTBENCH_PREFECT_PASSWORD: ${PREFECT_PASSWORD:?set it in docker/.env}
      AFFECTBENCH_PREFECT_DATABASE_URL: ${AFFECTBENCH_PREFECT_DATABASE_URL:-}
    ports: ["127.0.0.1:4200:4200"]
    volumes: [prefect:/workspace, store:/store, ./files:/store/files]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 10s
      start_period: 60s

  # The annotators' page. It is the only port that may be opened to them.
  annotation:
    <<: *affectbench
    command: [annotation-server, --host, 0.0.0.0, --port, "4300"]
    depends_on:
      prefect: {condition: service_healthy}
    environment:
      AFFECTBENCH_DATABASE_URL: *warehouse
    ports: ["127.0.0.1:4300:4300"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4300/')"]
      interval: 30s
      start_period: 60s

  cpu-worker:
    <<: *worker
    command: [worker, --pool, cpu]
    volumes: [cpu-workspace:/workspace, store:/store, ./files:/store/files, cache:/cache]

  # It starts and stops vLLM itself, for one model at a time.
  gpu-worker:
    <<: *worker
    profiles: [gpu]
    image: affectbench-gpu:0.2.0
    pull_policy: build
    build: {context: .., dockerfile: docker/Dockerfile, target: gpu}
    command: [worker, --pool, gpu]
    shm_size: 8gb
    volumes: [gpu-workspace:/workspace, store:/store, ./files:/store/files, cache:/cache]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

volumes:
  warehouse:
  prefect:
  cpu-workspace:
  gpu-workspace:
  store:
  cache:
