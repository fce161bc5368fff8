# Stands in for the official golang image, in tests on an engine that cannot pull it. scripts/images fills the context.
ARG DEBIAN_IMAGE

FROM ${DEBIAN_IMAGE}
ENV PATH=/usr/local/go/bin:$PATH
COPY go /usr/local/go
COPY cometbft /source/target/
