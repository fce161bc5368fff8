# PostgreSQL with the extension, and the proxy in front of it. docs/deployment.md describes the variables.
#
#   docker compose up -d
#   docker compose exec proxy cat /var/lib/blindfold/password
#
# The profile "replicas" is a tuple space on four replicas, which needs neither. See docs/replicated-space.md.
#
#   docker compose --profile replicas up -d replica1 replica2 replica3 replica4
#   docker compose --profile space run --rm space

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-replicas-image: &replicas-image
  <<: *confined
  profiles: [replicas]
  build:
    context: .
    dockerfile: docker/replicas.Dockerfile
    args: [POSTGRES_IMAGE, MAVEN_IMAGE, JAVA_IMAGE, GO_IMAGE]
  tmpfs: [/tmp]
  networks: [replicas]
  init: true

x-replica: &replica
  <<: *replicas-image
  command: [blindfold-replicas, serve, /space/replica, --listen, 0.0.0.0]
  depends_on:
    space-keys:
      condition: service_completed_successfully
  stop_grace_period: 1m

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

  # Runs once, and is the only container that mounts more than one member's keys.
  space-keys:
    <<: *replicas-image
    restart: "no"
    command:
      - sh
      - -c
      - test -f /space/clients/owner || blindfold-replicas init /space replica1:6550 replica2:6550 replica3:6550 replica4:6550
    volumes:
      - space-clients:/space/clients
      - replica1:/space/replica1
      - replica2:/space/replica2
      - replica3:/space/replica3
      - replica4:/space/replica4

  replica1:
    <<: *replica
    volumes: ["replica1:/space/replica"]

  replica2:
    <<: *replica
    volumes: ["replica2:/space/replica"]

  replica3:
    <<: *replica
    volumes: ["replica3:/space/replica"]

  replica4:
    <<: *replica
    volumes: ["replica4:/space/replica"]

  space:
    <<: *replicas-image
    profiles: [space]
    restart: "no"
    command: [blindfold, space, "replicated:/space/clients/owner"]
    volumes: ["space-clients:/space/clients"]

networks:
  backend:
    internal: true
  replicas:
    internal: true

volumes:
  data:
  keys:
  login:
  space-clients:
  replica1:
  replica2:
  replica3:
  replica4:
