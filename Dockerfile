FROM python:3.12-slim

RUN useradd --create-home --uid 1000 mfdash && install -d -o mfdash /data
USER mfdash
WORKDIR /home/mfdash

ENV PATH=/home/mfdash/venv/bin:$PATH \
    NUMBA_CACHE_DIR=/home/mfdash/kernels \
    MFDASH_HOME=/data \
    MFDASH_DEMO=sample \
    MFDASH_EXPIRE_HOURS=168 \
    MFDASH_MAX_DISK_MB=1000 \
    STREAMLIT_SERVER_MAX_UPLOAD_SIZE=200

COPY --chown=mfdash . source
RUN python -m venv venv && pip install --no-cache-dir ./source && rm -r source
# Kernels are compiled for the processor that builds the image. On another kind, the first start compiles them again.
RUN python -c "from mfdash.training.warmup import warm_up; warm_up()" \
    && python -c "import numpy; numpy.save('points.npy', numpy.random.default_rng(0).normal(size=(2000, 16)))" \
    && mfdash search points.npy && rm points.npy

VOLUME /data
# The dashboard's port, and that of the service: docker run ... mfdash serve /data/MODEL --host 0.0.0.0
EXPOSE 8501 8087
HEALTHCHECK --start-period=120s CMD \
    for page in 8501/_stcore/health 8087/api/health/live; do \
        python -c "from urllib.request import urlopen; urlopen('http://127.0.0.1:$page', timeout=5)" 2>/dev/null && exit 0; \
    done; exit 1
CMD ["mfdash", "--host", "0.0.0.0", "--port", "8501"]
