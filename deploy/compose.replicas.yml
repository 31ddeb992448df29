# Three replicas behind nginx:
# FIRTH_API_KEYS=... MODELS=/srv/models docker compose -f deploy/compose.replicas.yml up
services:
  firth:
    build: ..
    deploy:
      replicas: 3
    environment:
      FIRTH_API_KEYS: ${FIRTH_API_KEYS:?set one or more keys}
    read_only: true
    tmpfs: [/tmp]
    restart: unless-stopped
    stop_grace_period: 30s
    volumes:
      - ${MODELS:-../models}:/models:ro

  balancer:
    image: nginx:1.28.0-alpine
    depends_on:
      firth:
        condition: service_healthy
    ports: ["127.0.0.1:8000:80"]
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
