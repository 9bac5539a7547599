# Laid over docker-compose.yml by `make up SINK=elasticsearch`.
services:
  freshet:
    depends_on:
      elasticsearch: { condition: service_healthy }
    environment:
      FRESHET_SINK: elasticsearch
      FRESHET_SINK_URL: http://elastic:${ELASTIC_PASSWORD:?run make up}@elasticsearch:9200
