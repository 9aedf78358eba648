# The server, with PostgreSQL, Redis and SeaweedFS. Other machines can join it: see docs/reference/machines.md.
# Put a SECRET of letters and digits in deploy/.env, and then: docker compose -f deploy/compose.yaml up -d

x-wildlife: &wildlife
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    WILDLIFE_DATABASE_URL: postgresql://wildlife:${SECRET:?Set SECRET in deploy/.env}@postgres/wildlife
    WILDLIFE_REDIS_URL: redis://:${SECRET}@redis/0
    WILDLIFE_STORAGE_URL: http://wildlife:${SECRET}@storage:8333/wildlife
    WILDLIFE_ALLOWED_HOSTS: ${LISTEN:-127.0.0.1}
    TZ: ${TZ:-UTC}
  depends_on: [postgres, redis, storage]
  restart: unless-stopped
  init: true
  stop_grace_period: 45s

services:
  server:
    <<: *wildlife
    hostname: server
    command: [up, --role, "web,sources,stream,cpu", --host, 0.0.0.0]
    ports: ["${LISTEN:-127.0.0.1}:8000:8000"]
    volumes: ["server:/data"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 5m

  detector:
    <<: *wildlife
    hostname: detector
    command: [up, --role, gpu]
    volumes: ["detector:/data"]

  postgres:
    image: postgres:15  # no newer than the image's pg_dump
    environment: {POSTGRES_USER: wildlife, POSTGRES_PASSWORD: "${SECRET}"}
    ports: ["${LISTEN:-127.0.0.1}:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped

  redis:
    image: redis:7
    command: [redis-server, --requirepass, "${SECRET}", --save, "", --maxmemory-policy, noeviction]
    ports: ["${LISTEN:-127.0.0.1}:6379:6379"]
    restart: unless-stopped

  storage:
    image: chrislusf/seaweedfs
    # Without this file of identities, it would let anyone read the bucket.
    # Its volumes are 30 GB unless it is told otherwise, and an ordinary disk has no room for a set of those.
    entrypoint:
      - sh
      - -c
      - >-
        printenv IDENTITIES >/tmp/s3.json &&
        exec weed server -dir=/data -volume.max=0 -master.volumeSizeLimitMB=1024 -s3 -s3.config=/tmp/s3.json
    environment:
      IDENTITIES: >-
        {"identities": [{"name": "wildlife", "actions": ["Admin", "Read", "Write", "List"],
        "credentials": [{"accessKey": "wildlife", "secretKey": "${SECRET}"}]}]}
    ports: ["${LISTEN:-127.0.0.1}:8333:8333"]
    volumes: ["storage:/data"]
    restart: unless-stopped

volumes: {server: {}, detector: {}, postgres: {}, storage: {}}
