# The graphrec command. Build from the repository's root:
#   docker build --file docker/Dockerfile --tag graphrec .
FROM python:3.11-slim-bookworm

COPY . /source
RUN pip install --no-cache-dir /source

# Any user can write there, so `--user` can match the owner of the mounted files.
ENV HOME=/tmp NUMBA_CACHE_DIR=/tmp/numba
USER 1000:1000
WORKDIR /files
ENTRYPOINT ["graphrec"]
CMD ["--help"]
