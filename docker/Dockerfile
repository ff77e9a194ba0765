# Build from the repository's root: docker build -f docker/Dockerfile -t whatsit .
# The last stage is the CPU image. `--target gpu` builds the other.

FROM python:3.11-slim-bookworm AS base
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONUNBUFFERED=1

# Everything, torch included: it reads the weights and converts the networks for OpenVINO.
FROM base AS full
WORKDIR /src
# An index of torch's CPU builds spares the CPU image's build a download of CUDA libraries.
ARG PIP_EXTRA_INDEX_URL
COPY pyproject.toml docker/requirements.py ./
RUN python requirements.py all > all.txt \
    && python -m venv /opt/full \
    && /opt/full/bin/pip install -r all.txt \
    && /opt/full/bin/pip freeze > versions.txt
COPY . .
COPY docker/checkpoints /opt/checkpoints
RUN /opt/full/bin/pip wheel --no-deps --wheel-dir /opt/wheel . \
    && /opt/full/bin/pip install --no-deps /opt/wheel/*.whl
RUN HF_HOME=/opt/hub /opt/full/bin/python docker/prepare.py /opt/checkpoints /opt/models \
    && chmod -R a+rX /opt/checkpoints /opt/models /opt/hub

# The same versions, without torch and so without CUDA.
FROM full AS light
RUN python requirements.py serving > serving.txt \
    && python -m venv /opt/light \
    && /opt/light/bin/pip install -r serving.txt -c versions.txt \
    && /opt/light/bin/pip install --no-deps /opt/wheel/*.whl

FROM base AS service
RUN useradd --uid 10001 --user-group --home-dir /tmp --no-create-home whatsit \
    && install -d -o whatsit -g whatsit -m 700 /data /frames
COPY --from=full /opt/checkpoints /opt/checkpoints
COPY --from=full /opt/models /opt/models
ENV WHATSIT_HOST=0.0.0.0 WHATSIT_PORT=8000 WHATSIT_DATA_DIR=/data WHATSIT_CACHE_DIR=/opt/models HF_HUB_OFFLINE=1
USER 10001:10001
WORKDIR /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=180s \
    CMD ["python", "-c", "import http.client as h, os, sys; c = h.HTTPConnection('127.0.0.1', os.environ['WHATSIT_PORT']); c.request('GET', '/readyz'); sys.exit(c.getresponse().status != 200)"]
ENTRYPOINT ["whatsit"]
CMD ["serve"]

FROM service AS gpu
COPY --from=full /opt/full /opt/full
COPY --from=full /opt/hub /opt/hub
ENV PATH=/opt/full/bin:$PATH HF_HOME=/opt/hub WHATSIT_DEVICE=cuda

FROM service AS cpu
COPY --from=light /opt/light /opt/light
ENV PATH=/opt/light/bin:$PATH WHATSIT_DEVICE=cpu
