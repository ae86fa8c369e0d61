# From the top of the checkout: docker build --file docker/Dockerfile --tag diorama .

FROM debian:12-slim AS build
WORKDIR /src
# The tools come first, so that a change to the sources does not install them again.
COPY scripts/lib/common.sh scripts/lib/
RUN bash -c 'source scripts/lib/common.sh && install_build_packages dpkg-dev file'
COPY . .
RUN scripts/package deb && cp build/packages/diorama_*.deb /tmp/diorama.deb

FROM debian:12-slim
COPY --from=build /tmp/diorama.deb /tmp/
# Mesa draws in software, and on AMD and Intel GPUs. NVIDIA's driver, which the runtime brings, needs libXext.
RUN apt-get update -qq && \
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        /tmp/diorama.deb ca-certificates curl libegl1 libegl-mesa0 libgl1-mesa-dri libxext6 && \
    rm -rf /tmp/diorama.deb /var/lib/apt/lists/* && \
    groupadd --gid 10001 diorama && \
    useradd --uid 10001 --gid diorama --home-dir /var/lib/diorama --shell /usr/sbin/nologin diorama && \
    install --directory --owner diorama --group diorama --mode 700 /var/lib/diorama

# EGL finds NVIDIA's driver only through this file, and passes over it when the driver is not there.
COPY docker/10_nvidia.json /usr/share/glvnd/egl_vendor.d/
ENV NVIDIA_DRIVER_CAPABILITIES=graphics

ENV DIORAMA_LISTEN=0.0.0.0:7400
ENV DIORAMA_AUTH=true
ENV DIORAMA_DATA=/var/lib/diorama
# The first start writes this file, and `docker exec CONTAINER diorama ...` then acts as the admin.
ENV DIORAMA_ADMIN_TOKEN_FILE=/var/lib/diorama/admin-token
ENV DIORAMA_TOKEN_FILE=/var/lib/diorama/admin-token
# Mesa's compiled shaders do not belong with the scenes.
ENV XDG_CACHE_HOME=/tmp

USER 10001
WORKDIR /var/lib/diorama
VOLUME /var/lib/diorama
EXPOSE 7400
HEALTHCHECK --interval=10s --start-period=30s CMD ["curl", "--fail", "--silent", "--show-error", "--noproxy", "*", "http://127.0.0.1:7400/healthz"]
ENTRYPOINT ["dioramad"]
