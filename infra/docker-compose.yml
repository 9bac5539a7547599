# `make up` generates the secrets into .env beside this file, and starts it all. See docs/stack.md.

x-health: &health
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 3m

services:
  freshet:
    build:
      context: ..
      dockerfile: infra/Dockerfile
    restart: unless-stopped
    stop_grace_period: 1m
    depends_on:
      kafka: { condition: service_healthy }
      redis: { condition: service_healthy }
      clickhouse: { condition: service_healthy }
    environment:
      FRESHET_ADMIN_TOKEN: ${ADMIN_TOKEN:?run make up}
      FRESHET_KAFKA_BROKERS: kafka:19092
      FRESHET_REDIS_URL: redis://:${REDIS_PASSWORD:?run make up}@redis:6379
      FRESHET_SINK: clickhouse
      FRESHET_SINK_URL: http://freshet:${CLICKHOUSE_PASSWORD:?run make up}@clickhouse:8123
    ports: ["127.0.0.1:${API_PORT:-4700}:4700"]
    volumes: ["freshet:/data"]
    # The test itself is the image's.
    healthcheck: *health

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_LISTENERS: HOST://:9092,CONTAINERS://:19092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:${KAFKA_PORT:-9092},CONTAINERS://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTAINERS:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # State and tables are rebuilt from these topics, so they keep everything.
      KAFKA_LOG_RETENTION_MS: -1
    ports: ["127.0.0.1:${KAFKA_PORT:-9092}:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *health
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]

  redis:
    image: redis:7.4.12-alpine
    restart: unless-stopped
    command: >
      redis-server --appendonly yes --maxmemory ${REDIS_MEMORY:-2gb} --maxmemory-policy noeviction
      --requirepass ${REDIS_PASSWORD:?run make up}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run make up}
    ports: ["127.0.0.1:${REDIS_PORT:-6379}:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      <<: *health
      test: redis-cli ping | grep -q PONG

  clickhouse:
    image: clickhouse/clickhouse-server:26.11.2.4
    restart: unless-stopped
    environment:
      CLICKHOUSE_USER: freshet
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?run make up}
      # So that it may create a read-only user for BI tools.
      CLICKHOUSE_DEFAULT_ACCESS_MANAGEMENT: 1
    ulimits:
      nofile: { soft: 262144, hard: 262144 }
    ports: ["127.0.0.1:${CLICKHOUSE_PORT:-8123}:8123"]
    volumes: ["clickhouse:/var/lib/clickhouse"]
    healthcheck:
      <<: *health
      test: clickhouse-client --user freshet --password "$$CLICKHOUSE_PASSWORD" --query "SELECT 1"

  elasticsearch:
    image: docker.elastic.co/elasticsearch/elasticsearch:8.19.21
    restart: unless-stopped
    environment:
      discovery.type: single-node
      xpack.security.enabled: "true"
      xpack.security.http.ssl.enabled: "false"
      ELASTIC_PASSWORD: ${ELASTIC_PASSWORD:?run make up}
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    ports: ["127.0.0.1:${ELASTICSEARCH_PORT:-9200}:9200"]
    volumes: ["elasticsearch:/usr/share/elasticsearch/data"]
    healthcheck:
      <<: *health
      test: curl -fs -u "elastic:$$ELASTIC_PASSWORD" "127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=5s"

  mysql:
    image: mysql:8.4.10
    restart: unless-stopped
    environment:
      MYSQL_ROOT_PASSWORD: ${MYSQL_ROOT_PASSWORD:?run make up}
      MYSQL_USER: maxwell
      MYSQL_PASSWORD: ${MAXWELL_PASSWORD:?run make up}
    ports: ["127.0.0.1:${MYSQL_PORT:-3306}:3306"]
    volumes:
      - mysql:/var/lib/mysql
      - ./compose/mysql-init.sql:/docker-entrypoint-initdb.d/init.sql:ro
    healthcheck:
      <<: *health
      # Over TCP, which the temporary server of the first start does not offer.
      test: MYSQL_PWD="$$MYSQL_ROOT_PASSWORD" mysql --host 127.0.0.1 --user root --execute "SELECT 1"

  maxwell:
    image: zendesk/maxwell:v1.46.0
    platform: linux/amd64
    restart: unless-stopped
    depends_on:
      kafka: { condition: service_healthy }
      mysql: { condition: service_healthy }
    command: >
      bin/maxwell --config=/etc/maxwell.properties --env_config_prefix=MAXWELL_ --metrics_type=http
      --host=mysql --user=maxwell --jdbc_options=allowPublicKeyRetrieval=true
      --kafka.bootstrap.servers=kafka:19092
    environment:
      MAXWELL_PASSWORD: ${MAXWELL_PASSWORD:?run make up}
    volumes: ["./compose/maxwell.properties:/etc/maxwell.properties:ro"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthcheck"]

volumes:
  freshet:
  kafka:
  redis:
  clickhouse:
  elasticsearch:
  mysql:
