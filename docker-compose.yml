# PostgreSQL with the extension, and the proxy in front of it. docs/deployment.md describes the variables.
#
#   docker compose up -d
#   docker compose exec proxy cat /var/lib/blindfold/password

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  database:
    <<: *confined
    build:
      context: .
      dockerfile: docker/database.Dockerfile
      args: [POSTGRES_IMAGE]
    environment:
      POSTGRES_DB: ${POSTGRES_DB:-app}
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - data:/var/lib/postgresql/data
      - login:/var/lib/blindfold-login
    tmpfs: [/tmp, /var/run/postgresql]
    shm_size: 256m
    networks: [backend]
    stop_grace_period: 1m

  proxy:
    <<: *confined
    build:
      context: .
      dockerfile: docker/proxy.Dockerfile
      args: [POSTGRES_IMAGE, MAVEN_IMAGE, JAVA_IMAGE]
    depends_on:
      database:
        condition: service_healthy
    environment:
      BLINDFOLD_USER: ${BLINDFOLD_USER:-app}
      BLINDFOLD_PASSWORD: ${BLINDFOLD_PASSWORD:-}
      BLINDFOLD_TLS: ${BLINDFOLD_TLS:-on}
      BLINDFOLD_JAVA_OPTS: ${BLINDFOLD_JAVA_OPTS:-}
      BLINDFOLD_KEY_SOURCE: ${BLINDFOLD_KEY_SOURCE:-file}
      BLINDFOLD_PASSPHRASE: ${BLINDFOLD_PASSPHRASE:-}
    volumes:
      - keys:/var/lib/blindfold
      - login:/var/lib/blindfold-login:ro
    # The finishing database lives in /tmp.
    tmpfs: [/tmp]
    ports: ["${BLINDFOLD_PUBLISH:-127.0.0.1:6543}:6543"]
    networks: [default, backend]
    init: true
    # Longer than the proxy's drain timeout.
    stop_grace_period: 40s

networks:
  backend:
    internal: true

volumes:
  data:
  keys:
  login:
