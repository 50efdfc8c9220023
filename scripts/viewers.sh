#!/bin/sh
# Install Chromium and LibreOffice Calc, with which the tests open what `brief` writes.
set -eu
command -v chromium >/dev/null && command -v soffice >/dev/null && exit 0

if [ "$(id -u)" -ne 0 ] || ! command -v apt-get >/dev/null; then
    echo "Put chromium and LibreOffice's soffice on the PATH." >&2
    exit 1
fi
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    chromium libreoffice-calc >/dev/null
