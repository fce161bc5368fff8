# The proxy. It is built on the database's base image, because its finishing database needs the same PostgreSQL,
# C library and ICU.
ARG POSTGRES_IMAGE=postgres:15-bookworm
ARG MAVEN_IMAGE=maven:3.9-eclipse-temurin-25
ARG JAVA_IMAGE=eclipse-temurin:25-jre

FROM ${MAVEN_IMAGE} AS build
WORKDIR /source
COPY . .
RUN mvn --batch-mode --quiet package -Dmaven.test.skip --projects proxy/server,client --also-make \
    && mkdir /staged \
    && cp -R bin proxy/server/target/blindfold.jar proxy/server/target/lib client/target/blindfold-client.jar /staged \
    && rm /staged/bin/blindfold-replicas \
    && chmod -R a+rX /staged

FROM ${POSTGRES_IMAGE} AS parser
RUN apt-get -qq update \
    && apt-get -qq install -y --no-install-recommends ca-certificates curl gcc libc6-dev >/dev/null
COPY proxy/sql/native /source/native
RUN /source/native/build && chmod a+r /source/target/*.so

FROM ${JAVA_IMAGE} AS java

FROM ${POSTGRES_IMAGE}
# OpenSSL makes the first certificate, and its library speeds up modular arithmetic.
RUN apt-get -qq update \
    && apt-get -qq install -y --no-install-recommends openssl >/dev/null \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/blindfold --no-create-home blindfold \
    && install -d -m 700 -o blindfold -g blindfold /var/lib/blindfold
COPY --from=java /opt/java/openjdk /opt/java/openjdk
COPY --from=build /staged /opt/blindfold
COPY --from=parser /source/target/libblindfold_parser.so /opt/blindfold/lib/
COPY docker/start-proxy /usr/local/bin/
RUN chmod 755 /usr/local/bin/start-proxy
ENV JAVA_HOME=/opt/java/openjdk BLINDFOLD_HOME=/var/lib/blindfold PATH=/opt/blindfold/bin:$PATH
USER blindfold
EXPOSE 6543
STOPSIGNAL SIGTERM
# The proxy turns pg_isready away while it cannot reach the database or trust its catalog.
HEALTHCHECK --interval=3s --start-period=2m \
    CMD at=${BLINDFOLD_LISTEN:-0.0.0.0:6543}; pg_isready -q -h "$(echo "${at%:*}" | tr -d '[]')" -p "${at##*:}"
ENTRYPOINT ["start-proxy"]
