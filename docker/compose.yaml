# Neo4j, and graphrec beside it. docs/neo4j.md has the steps.
name: graphrec

services:
  neo4j:
    image: neo4j:5.26.30-community
    # The image takes every NEO4J_* variable for a setting, so it must not get the whole .env.
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD in docker/.env}
      NEO4J_server_memory_heap_max__size: 1g
      NEO4J_server_memory_pagecache_size: 1g
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - data:/data
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=/dev/null, "http://localhost:7474"]
      interval: 5s
      timeout: 5s
      retries: 5
      start_period: 2m
    restart: unless-stopped

  graphrec:
    profiles: [cli]
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_PASSWORD: ${NEO4J_PASSWORD}
    depends_on:
      neo4j:
        condition: service_healthy

volumes:
  data:
