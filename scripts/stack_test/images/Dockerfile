# Stand-ins for published images that cannot be had, the emulated guest's root, and its emulator.
# The build's context is a folder that stand_ins.py fills.

FROM scratch AS bookworm
ADD bookworm.tar /

FROM scratch AS trixie
ADD trixie.tar /
# Packages must not start their servers in a build.
RUN printf '#!/bin/sh\nexit 101\n' > /usr/sbin/policy-rc.d && chmod +x /usr/sbin/policy-rc.d

FROM bookworm AS python
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3 python3-venv \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/*
# A machine without a registry reaches its packages through a mirror, so trust what it trusts.
COPY certificates.crt /etc/ssl/host.crt
ENV PATH=/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin \
    LANG=C.UTF-8 \
    PIP_CERT=/etc/ssl/host.crt \
    SSL_CERT_FILE=/etc/ssl/host.crt \
    MAMBA_SSL_VERIFY=/etc/ssl/host.crt \
    REQUESTS_CA_BUNDLE=/etc/ssl/host.crt

FROM scratch AS micromamba
COPY micromamba /bin/micromamba

# As in the published image, the user is 999, and owns the folder from which a volume starts.
FROM trixie AS postgres
RUN groupadd --system --gid 999 postgres \
    && useradd --system --uid 999 --gid 999 --home-dir /var/lib/postgresql postgres \
    && install -D /dev/null /etc/postgresql-common/createcluster.conf \
    && echo 'create_main_cluster = false' > /etc/postgresql-common/createcluster.conf \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends postgresql-17 \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o postgres -g postgres -m 1777 /var/lib/postgresql/data
COPY start-postgres /usr/local/bin/
ENV PATH=/usr/lib/postgresql/17/bin:/usr/local/bin:/usr/sbin:/usr/bin \
    LANG=C.UTF-8 \
    PGDATA=/var/lib/postgresql/data
STOPSIGNAL SIGINT
CMD ["start-postgres"]

# Bookworm's Docker has no buildx. The kernel is only unpacked, since it needs no boot loader.
FROM trixie AS guest
WORKDIR /boot
RUN apt-get update \
    && apt-get install --yes --no-install-recommends busybox-static cpio docker-buildx docker-cli \
        docker-compose docker.io iproute2 iptables kmod procps python3 xz-utils \
    && apt-get download "$(apt-cache depends linux-image-amd64 | awk '/Depends:/ {print $2; exit}')" \
    && dpkg-deb --fsys-tarfile linux-image-*.deb | tar -x --keep-directory-symlink -C / \
    && rm linux-image-*.deb \
    && mv vmlinuz-* vmlinuz \
    && depmod "$(ls /usr/lib/modules)" \
    && apt-get clean
COPY make-initrd start-guest /usr/local/bin/
RUN make-initrd /boot/initrd

FROM trixie AS emulator
RUN apt-get update \
    && apt-get install --yes --no-install-recommends qemu-system-x86 \
    && apt-get clean
