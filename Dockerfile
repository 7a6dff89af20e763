FROM rust:1.100-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/root/.cache/matins \
    scripts/package /dist && tar -xzf /dist/*.tar.gz -C /dist --strip-components 1

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap ca-certificates espeak-ng git libstdc++6 tesseract-ocr tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home --home-dir /data matins
COPY --from=build /dist/matins /usr/local/bin/matins
COPY --from=build /dist/LICENSE /dist/sbom.cdx.json /usr/share/doc/matins/
USER 1000
# Local models are kept in the home folder, beside the data.
ENV HOME=/data MATINS_HOME=/data/matins
WORKDIR /data
VOLUME /data
ENTRYPOINT ["matins"]
CMD ["serve"]
