# Build from the repository's root: docker build -f docker/Dockerfile -t whatsit .
# The last stage is the CPU image. `--target gpu` builds the other.

FROM python:3.14-slim-trixie AS service
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONUNBUFFERED=1
RUN useradd --uid 10001 --user-group --home-dir /tmp --no-create-home whatsit \
    && install -d -o whatsit -g whatsit -m 700 /data /frames
COPY . /src
COPY docker/checkpoints /opt/checkpoints
RUN pip install /src
ENV WHATSIT_HOST=0.0.0.0 WHATSIT_PORT=8000 WHATSIT_DATA_DIR=/data WHATSIT_CACHE_DIR=/opt/models HF_HOME=/opt/hub
WORKDIR /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=180s \
    CMD ["python", "-c", "import http.client as h, os, sys; c = h.HTTPConnection('127.0.0.1', os.environ['WHATSIT_PORT']); c.request('GET', '/readyz'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["whatsit"]
CMD ["serve"]

FROM service AS gpu
RUN pip install "/src[gpu]" && python /src/docker/prepare.py /opt/checkpoints /opt/models && chmod -R a+rX /opt
ENV HF_HUB_OFFLINE=1 WHATSIT_DEVICE=cuda
USER 10001:10001

FROM service AS cpu
RUN python /src/docker/prepare.py /opt/checkpoints /opt/models && rm -r /opt/hub && chmod -R a+rX /opt
ENV HF_HUB_OFFLINE=1 WHATSIT_DEVICE=cpu
USER 10001:10001
