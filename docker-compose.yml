# `docker compose up` serves the demo at http://localhost:8000. Text in ./corpus replaces it.
x-firth: &firth
  build: .
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  trainer:
    <<: *firth
    entrypoint: [sh, /opt/firth/train.sh, /corpus, /models/default]
    command: ${TRAIN_OPTIONS:---seed 0}
    healthcheck:
      disable: true
    volumes:
      - models:/models
      - ${CORPUS:-./corpus}:/corpus:ro

  firth:
    <<: *firth
    command: [serve, /models, --public, --allowed-hosts, "localhost,firth"]
    depends_on:
      trainer:
        condition: service_completed_successfully
    ports: ["127.0.0.1:${PORT:-8000}:8000"]
    restart: unless-stopped
    stop_grace_period: 30s
    volumes:
      - models:/models:ro

volumes:
  models:
