# One host: nginx, four nodes, coupon-sync, order-service and their servers.
# docs/deployment.md explains it. To start:
#
#   (umask 077 && sh deploy/new-secrets --servers > .env)
#   docker compose up --build --detach
#
# A variable with no value is passed on from .env if it is set there.

x-shared-variables: &shared-variables
  FLASHSALE_LISTEN: 0.0.0.0:8080
  FLASHSALE_LOG_LEVEL:
  FLASHSALE_REDIS_URL: redis://:${REDIS_PASSWORD:?run deploy/new-secrets --servers}@redis:6379
  FLASHSALE_AMQP_URL: amqp://flashsale:${RABBITMQ_PASSWORD:?run deploy/new-secrets --servers}@rabbitmq:5672/
  FLASHSALE_ZOOKEEPER: zookeeper:2181
  FLASHSALE_ZOOKEEPER_AUTH: flashsale:${ZOOKEEPER_PASSWORD:?run deploy/new-secrets --servers}

x-admin-variables: &admin-variables
  FLASHSALE_MYSQL_URL: mysql://flashsale:${MYSQL_PASSWORD:?run deploy/new-secrets --servers}@mysql:3306/flashsale
  FLASHSALE_ADMIN_TOKEN: ${FLASHSALE_ADMIN_TOKEN:?run deploy/new-secrets --servers}

x-shopper-variables: &shopper-variables
  FLASHSALE_JWT_SECRET: ${FLASHSALE_JWT_SECRET:?run deploy/new-secrets --servers}
  FLASHSALE_JWKS_URL:
  FLASHSALE_JWT_ISSUER:
  FLASHSALE_JWT_AUDIENCE:
  FLASHSALE_CORS_ORIGINS:

x-healthcheck: &healthcheck
  interval: 5s
  timeout: 10s
  retries: 6
  start_period: 120s

x-healthy: &healthy
  condition: service_healthy

# The services wait for their servers by themselves, so they need no start order.
x-service: &service
  build: .
  restart: unless-stopped
  stop_grace_period: 45s
  read_only: true
  cap_drop: [ALL]
  healthcheck:
    <<: *healthcheck
    test: [CMD, wget, -q, --spider, "http://127.0.0.1:8080/readyz"]

x-node: &node
  <<: *service
  command: [node]
  environment:
    <<: [*shared-variables, *shopper-variables]
    FLASHSALE_ANSWER_AFTER: ${FLASHSALE_ANSWER_AFTER:-broker}
    FLASHSALE_CLAIM_RATE:

services:
  nginx:
    image: nginx:1.28.3-alpine
    restart: unless-stopped
    ports:
      - ${PUBLISH:-127.0.0.1:8080}:8080
    volumes:
      - ./deploy/compose/nginx.conf:/etc/nginx/nginx.conf:ro
      - ./deploy/nginx/flashsale:/etc/nginx/flashsale:ro
    depends_on:
      node-1: *healthy
      node-2: *healthy
      node-3: *healthy
      node-4: *healthy
      coupon-sync: *healthy
      order-service: *healthy
    healthcheck:
      <<: *healthcheck
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8080/healthz"]

  node-1: {<<: *node, hostname: node-1}
  node-2: {<<: *node, hostname: node-2}
  node-3: {<<: *node, hostname: node-3}
  node-4: {<<: *node, hostname: node-4}

  coupon-sync:
    <<: *service
    hostname: coupon-sync
    command: [coupon-sync]
    environment:
      <<: [*shared-variables, *admin-variables]
      FLASHSALE_UPSTREAM_URL:
      FLASHSALE_UPSTREAM_TOKEN:
      FLASHSALE_UPSTREAM_MISSING: ${FLASHSALE_UPSTREAM_MISSING:-disable}

  order-service:
    <<: *service
    hostname: order-service
    command: [order-service]
    environment:
      <<: [*shared-variables, *admin-variables, *shopper-variables]
      FLASHSALE_PAYMENT_SECRET: ${FLASHSALE_PAYMENT_SECRET:?run deploy/new-secrets --servers}
      FLASHSALE_CHECKOUT_TOKEN:
      FLASHSALE_WEBHOOK_URL:
      FLASHSALE_WEBHOOK_SECRET:
      FLASHSALE_WEBHOOK_BATCH:
      FLASHSALE_ACCOUNTS:
      FLASHSALE_LOGIN_URL:
      FLASHSALE_PAY_URL:

  redis:
    image: redis:7.2.17-alpine
    restart: unless-stopped
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?run deploy/new-secrets --servers}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/new-secrets --servers}
    volumes:
      - redis:/data
    healthcheck:
      <<: *healthcheck
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

  rabbitmq:
    image: rabbitmq:4.1.8-alpine
    restart: unless-stopped
    # RabbitMQ finds its data by host name.
    hostname: rabbitmq
    environment:
      RABBITMQ_DEFAULT_USER: flashsale
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD:?run deploy/new-secrets --servers}
    volumes:
      - rabbitmq:/var/lib/rabbitmq
    healthcheck:
      <<: *healthcheck
      test: [CMD, nc, -z, 127.0.0.1, "5672"]

  zookeeper:
    image: zookeeper:3.9.5
    restart: unless-stopped
    environment:
      ZOO_ADMINSERVER_ENABLED: "false"
      ZOO_AUTOPURGE_PURGEINTERVAL: "1"
    volumes:
      - zookeeper:/data
      - zookeeper-log:/datalog
    healthcheck:
      <<: *healthcheck
      test: [CMD, zkServer.sh, status]

  mysql:
    image: mysql:8.4.13
    restart: unless-stopped
    command: [--innodb-buffer-pool-size=1G, --max-connections=500]
    environment:
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
      MYSQL_DATABASE: flashsale
      MYSQL_USER: flashsale
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?run deploy/new-secrets --servers}
    volumes:
      - mysql:/var/lib/mysql
    healthcheck:
      <<: *healthcheck
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]

volumes:
  redis:
  rabbitmq:
  zookeeper:
  zookeeper-log:
  mysql:
