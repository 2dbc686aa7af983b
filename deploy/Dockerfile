# From the repository's root: docker build -f deploy/Dockerfile -t zerohop .
# This file has not been built: no Docker engine was at hand.

FROM condaforge/miniforge3 AS build
WORKDIR /source
COPY . .
RUN ./dev wheel

FROM python:3.13-slim
# The fonts are for labels in scripts other than Latin, Greek and Cyrillic.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fontconfig-config fonts-noto-core \
    && rm -rf /var/lib/apt/lists/*
RUN --mount=from=build,source=/source/dist,target=/dist \
    pip install --no-cache-dir "$(echo /dist/*.whl)[cuda]"

# Without "video" the container toolkit leaves out the driver's decoder.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,video,utility
ENV XDG_CACHE_HOME=/data/cache
RUN useradd --uid 10001 zerohop && install --directory --owner zerohop /data
USER 10001
WORKDIR /data
EXPOSE 8080
ENTRYPOINT ["zerohop"]
CMD ["--help"]
