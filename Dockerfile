# One target for each container of docker-compose.yml. docs/stack.md describes them.
# A target is its libraries, then its models, then the source, which changes most often.

ARG BASE_IMAGE=docker.io/library/python:3.11-slim-bookworm
ARG MICROMAMBA_IMAGE=docker.io/mambaorg/micromamba:2.3.3
# torch alone comes from here, before whatever needs it. Empty, it comes from PyPI, with several GB
# of CUDA libraries. constraints.txt gives its version.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu

FROM ${MICROMAMBA_IMAGE} AS micromamba

FROM ${BASE_IMAGE} AS base
# For the health checks. Debian keeps only the newest version of a package.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends curl \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/*
# A named volume takes its owner from the image. The home folder is one that can be written to
# under a read-only root.
RUN groupadd --gid 10001 coablate \
    && useradd --no-log-init --uid 10001 --gid 10001 --home-dir /tmp --no-create-home coablate \
    && install -d -o 10001 -g 10001 /data /secrets

# Each extra's requirements as a file, so that other edits of pyproject.toml reinstall nothing.
FROM base AS requirements
WORKDIR /requirements
COPY pyproject.toml constraints.txt ./
RUN python3 -c "import pathlib, tomllib; \
project = tomllib.loads(pathlib.Path('pyproject.toml').read_text())['project']; \
lists = {'core': project['dependencies'], **project['optional-dependencies']}; \
[pathlib.Path(name + '.txt').write_text('\n'.join(lines)) for name, lines in lists.items()]"


# Libraries

FROM base AS core
ENV PATH=/opt/venv/bin:$PATH \
    PIP_CONSTRAINT=/opt/requirements/constraints.txt \
    PIP_DISABLE_PIP_VERSION_CHECK=1 \
    PYTHONUNBUFFERED=1 \
    COABLATE_HOME=/data \
    COABLATE_MODELS=/opt/models \
    MPLCONFIGDIR=/tmp/matplotlib \
    NUMBA_CACHE_DIR=/data/numba
COPY --from=requirements /requirements/core.txt /requirements/constraints.txt /opt/requirements/
# Python's images ship the standard library without bytecode, which every process would then
# compile anew.
RUN python3 -m venv /opt/venv \
    && python -m compileall -q -x '/(tests?|site-packages)/' \
        "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && pip install --no-cache-dir --requirement /opt/requirements/core.txt

# The parser's list is the same, so the two images share this layer.
FROM core AS spacy-libraries
COPY --from=requirements /requirements/lemmatizer.txt /opt/requirements/
RUN pip install --no-cache-dir --requirement /opt/requirements/lemmatizer.txt

FROM spacy-libraries AS parser-libraries
COPY --from=requirements /requirements/parser.txt /requirements/stanza.txt /opt/requirements/
ARG STANZA=yes
ARG TORCH_INDEX
# hadolint ignore=DL3013
RUN pip install --no-cache-dir --requirement /opt/requirements/parser.txt \
    && case "$STANZA" in \
        no) ;; \
        yes) pip install --no-cache-dir --no-deps ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch \
            && pip install --no-cache-dir --requirement /opt/requirements/stanza.txt ;; \
        *) echo "STANZA should be yes or no." >&2; exit 2 ;; \
    esac

FROM core AS filter-libraries
COPY --from=requirements /requirements/filter.txt /opt/requirements/
RUN pip install --no-cache-dir --requirement /opt/requirements/filter.txt

FROM core AS trainer-libraries
COPY --from=requirements /requirements/trainer.txt /requirements/transformers.txt /opt/requirements/
ARG TRANSFORMERS=no
ARG TORCH_INDEX
# hadolint ignore=DL3013
RUN pip install --no-cache-dir --requirement /opt/requirements/trainer.txt \
    && case "$TRANSFORMERS" in \
        no) ;; \
        yes) pip install --no-cache-dir --no-deps ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch \
            && pip install --no-cache-dir --requirement /opt/requirements/transformers.txt ;; \
        *) echo "TRANSFORMERS should be yes or no." >&2; exit 2 ;; \
    esac

FROM core AS evaluator-libraries
COPY --from=requirements /requirements/evaluator.txt /requirements/transformers.txt /opt/requirements/
RUN pip install --no-cache-dir --requirement /opt/requirements/evaluator.txt
ARG BEST=no
ARG TRANSFORMERS=no
ARG TORCH_INDEX
# hadolint ignore=DL3013
RUN case "$BEST $TRANSFORMERS" in \
        "no no") ;; \
        "yes no" | "no yes" | "yes yes") pip install --no-cache-dir --no-deps ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch \
            && pip install --no-cache-dir --requirement /opt/requirements/transformers.txt ;; \
        *) echo "BEST and TRANSFORMERS should be yes or no." >&2; exit 2 ;; \
    esac

FROM core AS flows-libraries
COPY --from=requirements /requirements/flows.txt /opt/requirements/
RUN pip install --no-cache-dir --requirement /opt/requirements/flows.txt


# The source, installed and compiled below /code, to be laid over any of the stages above

FROM core AS code
WORKDIR /source
COPY pyproject.toml README.md ./
COPY src src
COPY services services
COPY orchestration orchestration
RUN pip install --no-cache-dir --no-deps --root /code .


# Models. `coablate setup` is part of the source, so it runs after each change of that, and then
# finds what it fetched before in the build's cache.

FROM core AS fetcher
# hadolint ignore=DL3013
RUN pip install --no-cache-dir pooch
COPY --from=micromamba /bin/micromamba /usr/local/bin/

FROM fetcher AS models
COPY --from=code /code/opt/venv /opt/venv
RUN --mount=type=cache,id=coablate-models,target=/cache,sharing=locked \
    COABLATE_MODELS=/cache coablate setup \
    && mkdir /opt/models \
    && cp -a /cache/spacy /cache/nltk_data /opt/models

# In these two, `setup` is first given what it would otherwise fetch again.
FROM parser-libraries AS stanza-models
COPY --from=code /code/opt/venv /opt/venv
ARG STANZA=yes
RUN --mount=type=cache,id=coablate-stanza,target=/cache,sharing=locked \
    --mount=type=bind,from=models,source=/opt/models,target=/fetched \
    mkdir /opt/models \
    && if [ "$STANZA" = yes ]; then \
        cp -a /fetched/spacy /fetched/nltk_data /cache \
        && COABLATE_MODELS=/cache coablate setup --stanza \
        && cp -a /cache/stanza /opt/models \
        && chmod -R a+rX /opt/models; \
    fi

FROM evaluator-libraries AS language-models
COPY --from=code /code/opt/venv /opt/venv
ARG BEST=no
RUN --mount=type=cache,id=coablate-best,target=/cache,sharing=locked \
    --mount=type=bind,from=models,source=/opt/models,target=/fetched \
    mkdir /opt/models \
    && if [ "$BEST" = yes ]; then \
        cp -a /fetched/spacy /fetched/nltk_data /cache \
        && COABLATE_MODELS=/cache coablate setup --best \
        && cp -a /cache/transformers /opt/models \
        && chmod -R a+rX /opt/models; \
    fi

FROM evaluator-libraries AS demo-corpus
COPY --from=models /opt/models/nltk_data /opt/models/nltk_data
COPY --from=code /code/opt/venv /opt/venv
COPY examples/demo/build_corpus.py /opt/
RUN python /opt/build_corpus.py /opt/wordnet.txt

FROM base AS minio-server
COPY --from=micromamba /bin/micromamba /usr/local/bin/
ARG MINIO_VERSION=2025.01.20.14.49.07
RUN micromamba create --yes --no-deps --override-channels --channel conda-forge \
    --prefix /opt/minio "minio-server=$MINIO_VERSION"


# Targets

FROM base AS minio
COPY --from=minio-server /opt/minio/bin/minio /usr/local/bin/
ENV MINIO_BROWSER=off MINIO_UPDATE=off
USER 10001:10001
EXPOSE 9000
HEALTHCHECK --start-period=30m CMD ["curl", "-fsS", "--noproxy", "*", "http://localhost:9000/minio/health/cluster"]
CMD ["minio", "server", "--quiet", "--address", "0.0.0.0:9000", "--certs-dir", "/tmp/certs", "/data"]

FROM spacy-libraries AS lemmatizer
COPY --from=models /opt/models/spacy /opt/models/spacy
COPY --from=code /code/opt/venv /opt/venv
ENV COABLATE_METRICS_LISTEN=0.0.0.0:9464
USER 10001:10001
EXPOSE 50051 9464
HEALTHCHECK --start-period=30m CMD ["curl", "-fsS", "--noproxy", "*", "http://localhost:9464/health"]
CMD ["coablate", "serve", "lemmatizer", "--listen", "0.0.0.0:50051"]

FROM parser-libraries AS parser
COPY --from=models /opt/models/spacy /opt/models/spacy
COPY --from=stanza-models /opt/models /opt/models
COPY --from=code /code/opt/venv /opt/venv
ENV COABLATE_METRICS_LISTEN=0.0.0.0:9464
USER 10001:10001
EXPOSE 50051 9464
HEALTHCHECK --start-period=30m CMD ["curl", "-fsS", "--noproxy", "*", "http://localhost:9464/health"]
CMD ["coablate", "serve", "parser", "--listen", "0.0.0.0:50051"]

FROM filter-libraries AS filter
COPY --from=code /code/opt/venv /opt/venv
ENV COABLATE_METRICS_LISTEN=0.0.0.0:9464
USER 10001:10001
EXPOSE 50051 9464
HEALTHCHECK --start-period=30m CMD ["curl", "-fsS", "--noproxy", "*", "http://localhost:9464/health"]
CMD ["coablate", "serve", "filter", "--listen", "0.0.0.0:50051"]

FROM trainer-libraries AS trainer
COPY --from=code /code/opt/venv /opt/venv
ENV COABLATE_METRICS_LISTEN=0.0.0.0:9464
USER 10001:10001
EXPOSE 50051 9464
HEALTHCHECK --start-period=30m CMD ["curl", "-fsS", "--noproxy", "*", "http://localhost:9464/health"]
CMD ["coablate", "serve", "trainer", "--listen", "0.0.0.0:50051"]

FROM evaluator-libraries AS evaluator
COPY --from=models /opt/models/nltk_data /opt/models/nltk_data
COPY --from=language-models /opt/models /opt/models
COPY --from=code /code/opt/venv /opt/venv
ENV COABLATE_METRICS_LISTEN=0.0.0.0:9464
USER 10001:10001
EXPOSE 50051 9464
HEALTHCHECK --start-period=30m CMD ["curl", "-fsS", "--noproxy", "*", "http://localhost:9464/health"]
CMD ["coablate", "serve", "evaluator", "--listen", "0.0.0.0:50051"]

# The worker, Prefect's server, and the commands that make and print the stack's secrets.
FROM flows-libraries AS flows
# WordNet tells which words are two spellings of one.
COPY --from=models /opt/models/nltk_data /opt/models/nltk_data
COPY --from=code /code/opt/venv /opt/venv
USER 10001:10001
EXPOSE 4300
HEALTHCHECK --start-period=30m CMD ["curl", "-fsS", "--noproxy", "*", "http://localhost:4300/health"]
CMD ["coablate", "stack", "worker", "--listen", "0.0.0.0:4300"]

FROM flows AS demo
COPY examples/demo /opt/coablate/examples/demo
COPY --from=demo-corpus /opt/wordnet.txt /opt/coablate/build/wordnet.txt
# It runs to its end, and serves nothing.
HEALTHCHECK NONE
CMD ["coablate", "run", "/opt/coablate/examples/demo/study.yaml", "--remote", "--out", "/tmp/demo"]
