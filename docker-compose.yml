# docker compose up: setup -> virtuoso -> load -> deduce -> train -> serve. See docs/compose.md.
name: egolink

x-confined: &confined
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  init: true

x-egolink: &egolink
  <<: *confined
  image: egolink
  pull_policy: never   # `setup`, which every service waits for, builds it
  user: "10001:10001"
  working_dir: /egolink

x-source: &source
  EGOLINK_PROJECT: queries/${EGOLINK_PROJECT:-treatments}
  EGOLINK_OUT: /out/${EGOLINK_PROJECT:-treatments}
  EGOLINK_GRAPH: urn:egolink:source:${EGOLINK_PROJECT:-treatments}
  EGOLINK_ENDPOINT: http://virtuoso:8890/sparql-auth
  EGOLINK_USER: reader
  EGOLINK_PASSWORD_FILE: /passwords/reader/password

x-publisher: &publisher
  EGOLINK_UPDATE_ENDPOINT: http://virtuoso:8890/sparql-auth
  EGOLINK_UPDATE_USER: writer
  EGOLINK_UPDATE_PASSWORD_FILE: /passwords/writer/password
  EGOLINK_CONFIRM_DROP: ${EGOLINK_CONFIRM_DROP:-false}

services:
  # Makes the passwords at the first start. Being first to mount the volumes, it also sets who owns them.
  setup:
    <<: *egolink
    build: { context: ., dockerfile: app/Dockerfile }
    network_mode: none
    entrypoint: [sh, /virtuoso/make-passwords.sh]
    command:
      - /database/dba_password
      - /passwords/reader/password
      - /passwords/writer/password
      - /passwords/loader/password
    volumes:
      - ./virtuoso:/virtuoso:ro
      - database:/database
      - reader:/passwords/reader
      - writer:/passwords/writer
      - loader:/passwords/loader

  virtuoso:
    <<: *confined
    image: openlink/virtuoso-opensource-7:7.2.16
    user: "virtuoso:10001"   # the image keeps its programs in this user's home, and the group opens our volumes
    working_dir: /database
    entrypoint: [sh, /virtuoso/start.sh]
    command: []
    environment:
      PROJECT: ${EGOLINK_PROJECT:-treatments}
      PASSWORDS: /passwords
    volumes:
      - ./virtuoso:/virtuoso:ro
      - database:/database:nocopy   # or the image's own /database would change the volume's owner
      - reader:/passwords/reader:ro
      - writer:/passwords/writer:ro
      - loader:/passwords/loader:ro
    ports: ["127.0.0.1:${VIRTUOSO_PORT:-8890}:8890"]
    healthcheck:
      test: [CMD, bash, -c, "test -f /database/configured && exec 3<>/dev/tcp/127.0.0.1/8890"]
      interval: 5s
      start_period: 5m
    stop_grace_period: 1m
    restart: unless-stopped
    depends_on:
      setup: { condition: service_completed_successfully }

  # Makes the source graph hold exactly EGOLINK_DATA. If that is empty, loads the demo unless real data is there.
  load:
    <<: *egolink
    command: [load, --replace]
    environment:
      <<: *source
      EGOLINK_DATA:
      EGOLINK_UPDATE_ENDPOINT: http://virtuoso:8890/sparql-auth
      EGOLINK_UPDATE_USER: loader
      EGOLINK_UPDATE_PASSWORD_FILE: /passwords/loader/password
    volumes:
      - ./queries:/egolink/queries:ro
      - ./data:/egolink/data:ro
      - reader:/passwords/reader:ro
      - loader:/passwords/loader:ro
    depends_on:
      virtuoso: { condition: service_healthy }

  # The orchestrator: extracts facts, applies the rules and publishes the deductions.
  deduce:
    <<: *egolink
    command: [deduce]
    environment:
      <<: [*source, *publisher]
    volumes: &publisher-volumes
      - ./queries:/egolink/queries:ro
      - out:/out
      - reader:/passwords/reader:ro
      - writer:/passwords/writer:ro
    depends_on:
      load: { condition: service_completed_successfully }

  # The worker: trains on the updated endpoint, and writes its predictions back on request.
  train:
    <<: *egolink
    command: [train]
    environment:
      <<: [*source, *publisher]
      EGOLINK_PUBLISH_PREDICTIONS: ${EGOLINK_PUBLISH_PREDICTIONS:-false}
      EGOLINK_EPOCHS:
    volumes: *publisher-volumes
    depends_on:
      deduce: { condition: service_completed_successfully }

  serve:
    <<: *egolink
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *source
      EGOLINK_TOKEN:
      no_proxy: 127.0.0.1   # for the health check
    volumes:
      - ./queries:/egolink/queries:ro
      - out:/out:ro
      - reader:/passwords/reader:ro
    ports: ["127.0.0.1:${SERVE_PORT:-8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
      interval: 10s
      start_period: 5m
    restart: unless-stopped
    depends_on:
      train: { condition: service_completed_successfully }

volumes:
  database:
  out:
  # One volume per password, so that each service sees only its own.
  reader:
  writer:
  loader:
