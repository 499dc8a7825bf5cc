#!/bin/sh
# Gives each named file a random password, unless it has one.
set -eu
umask 027

for file in "$@"; do
    if [ ! -s "$file" ]; then
        od -An -N24 -tx1 /dev/urandom | tr -d ' \n' > "$file.new"
        mv "$file.new" "$file"
        echo "Made $file"
    fi
done
