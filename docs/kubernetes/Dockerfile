# Build it in the folder that holds the portable archive. The container runtime adds the driver.
ARG BASE=debian:12-slim

FROM debian:12-slim AS unpacked
ADD gputopo-*-linux-x86_64.tar.gz /unpacked/
RUN mv /unpacked/gputopo-* /opt/gputopo

FROM ${BASE}
COPY --from=unpacked /opt/gputopo /opt/gputopo
ENV PATH=/opt/gputopo/bin:$PATH \
    NVIDIA_VISIBLE_DEVICES=all \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
