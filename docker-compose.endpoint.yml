# Uses your own endpoint: no Virtuoso starts, and nothing is loaded. Put its settings in .env; see docs/compose.md.
#   docker compose -f docker-compose.yml -f docker-compose.endpoint.yml up

# A variable with no value is passed on only if you set it.
x-source: &source
  EGOLINK_PROJECT: queries/${EGOLINK_PROJECT:-treatments}
  EGOLINK_OUT: /out/${EGOLINK_PROJECT:-treatments}
  EGOLINK_ENDPOINT: ${EGOLINK_ENDPOINT:?set it in .env to the URL that answers queries}
  EGOLINK_GRAPH: ${EGOLINK_GRAPH:?set it in .env to the IRIs of the source graphs}
  EGOLINK_AUTH:
  EGOLINK_USER:
  EGOLINK_PASSWORD:
  EGOLINK_PASSWORD_FILE:
  EGOLINK_ENDPOINT_TOKEN:
  EGOLINK_ENDPOINT_TOKEN_FILE:
  EGOLINK_CA_FILE:
  EGOLINK_CLIENT_CERT:
  EGOLINK_CLIENT_KEY:

x-publisher: &publisher
  EGOLINK_UPDATE_ENDPOINT:
  EGOLINK_UPDATE_USER:
  EGOLINK_UPDATE_PASSWORD:
  EGOLINK_UPDATE_PASSWORD_FILE:
  EGOLINK_UPDATE_TOKEN:
  EGOLINK_UPDATE_TOKEN_FILE:
  EGOLINK_CONFIRM_DROP:

services:
  setup: !reset null
  virtuoso: !reset null
  load: !reset null

  deduce:
    build: { context: ., dockerfile: app/Dockerfile }
    environment: !override
      <<: [*source, *publisher]
    volumes: !override
      - ./queries:/egolink/queries:ro
      - ./secrets:/egolink/secrets:ro
      - out:/out
    depends_on: !reset {}

  train:
    environment: !override
      <<: [*source, *publisher]
      EGOLINK_PUBLISH_PREDICTIONS:
      EGOLINK_EPOCHS:
    volumes: !override
      - ./queries:/egolink/queries:ro
      - ./secrets:/egolink/secrets:ro
      - out:/out

  serve:
    environment: !override
      <<: *source
      EGOLINK_TOKEN:
      no_proxy: 127.0.0.1   # for the health check
    volumes: !override
      - ./queries:/egolink/queries:ro
      - ./secrets/query:/egolink/secrets/query:ro   # not the rest, which may hold the right to write
      - out:/out:ro
