FROM python:3.13-slim AS build
RUN python -m venv /opt/stash
COPY . /source
RUN /opt/stash/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.13-slim
RUN useradd --uid 10001 --user-group --home-dir /var/lib/stash stash \
    && install -d -o stash -g stash /var/lib/stash /var/cache/stash
COPY --from=build /opt/stash /opt/stash
ENV PATH=/opt/stash/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    STASH_HOME=/var/lib/stash \
    STASH_CACHE=/var/cache/stash
USER 10001:10001
WORKDIR /var/lib/stash

# The embedder and the judge are part of the image, so English memory needs no download.
RUN python -c "from stash.home import cache_folder; \
from stash.providers.judge import Judge; \
from stash.providers.local_embedder import LocalEmbedder; \
LocalEmbedder(cache_folder()).load(); \
Judge(cache_folder()).load()"

# 8080 takes keys. 9090 has only the probes and /metrics, without keys: do not publish it.
EXPOSE 8080 9090
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:9090/readyz')"]
ENTRYPOINT ["stash"]
CMD ["serve", "--host", "0.0.0.0", "--http-port", "9090"]
