# A replica of the tuple space, with its own PostgreSQL and consensus engine. It also has the space's shell.
ARG POSTGRES_IMAGE=postgres:15-bookworm
ARG MAVEN_IMAGE=maven:3.9-eclipse-temurin-25
ARG JAVA_IMAGE=eclipse-temurin:25-jre
ARG GO_IMAGE=golang:1.26-bookworm

FROM ${GO_IMAGE} AS engine
COPY replicas/engine/build /source/engine/
RUN /source/engine/build

FROM ${MAVEN_IMAGE} AS build
WORKDIR /source
COPY . .
RUN mvn --batch-mode --quiet package -Dmaven.test.skip --projects replicas --also-make \
    && mkdir /staged \
    && cp -R --parents bin replicas/target/blindfold-replicas.jar replicas/target/lib /staged \
    && chmod -R a+rX /staged

FROM ${JAVA_IMAGE} AS java

FROM ${POSTGRES_IMAGE}
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --home-dir /space --no-create-home blindfold \
    && install -d -m 700 -o blindfold -g blindfold /space /space/clients /space/replica /space/replica1 \
        /space/replica2 /space/replica3 /space/replica4
COPY --from=java /opt/java/openjdk /opt/java/openjdk
COPY --from=build /staged /opt/blindfold
COPY --from=engine /source/target/cometbft /opt/blindfold/replicas/target/
ENV JAVA_HOME=/opt/java/openjdk PATH=/opt/blindfold/bin:$PATH
USER blindfold
EXPOSE 6550 6551
STOPSIGNAL SIGTERM
ENTRYPOINT []
CMD ["blindfold-replicas", "--help"]
