# Built from the repository's root: docker build -f app/Dockerfile -t egolink .
FROM python:3.11-slim-bookworm AS build

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
# Older pips reject some packages of torch's index over the spelling of their names.
RUN python -m venv --upgrade-deps /venv
WORKDIR /source

# torch has a layer of its own, as it is large and seldom changes. This index has the build without CUDA.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY constraints.txt ./
RUN /venv/bin/pip install --constraint constraints.txt --index-url "$TORCH_INDEX" torch

COPY pyproject.toml README.md LICENSE ./
COPY queries queries
COPY app/egolink app/egolink
RUN /venv/bin/pip install --constraint constraints.txt .


FROM python:3.11-slim-bookworm

# A new volume takes the owner and mode of the folder that it is first mounted on. Virtuoso joins this group.
RUN groupadd --gid 10001 egolink \
    && useradd --uid 10001 --gid 10001 --home-dir /tmp --no-create-home egolink \
    && install -d -o 10001 -g 10001 -m 0700 /out \
    && install -d -o 10001 -g 10001 -m 0750 /passwords/reader /passwords/writer /passwords/loader \
    && install -d -o 10001 -g 10001 -m 0770 /database
COPY --from=build /venv /venv

ENV PATH=/venv/bin:$PATH HOME=/tmp PYTHONUNBUFFERED=1
WORKDIR /egolink
USER 10001:10001
ENTRYPOINT ["egolink"]
