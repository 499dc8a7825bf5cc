#!/bin/sh
# Starts Virtuoso in the current folder and applies accounts.sql, which writes the file `configured` when it is done.
set -eu
umask 027
here=$(dirname "$0")

case "$PROJECT" in
    "" | *[!A-Za-z0-9._-]*)
        echo "EGOLINK_PROJECT is \"$PROJECT\". Name a folder of queries/, in letters, digits and . _ - only." >&2
        exit 2
        ;;
esac

dba=$(cat dba_password)
reader=$(cat "$PASSWORDS/reader/password")
writer=$(cat "$PASSWORDS/writer/password")
loader=$(cat "$PASSWORDS/loader/password")

sql() {
    "${ISQL:-isql}" 127.0.0.1:1111 dba "$dba" PROMPT=OFF BANNER=OFF VERBOSE=OFF
}

configure() {
    until echo "select 1;" | sql > /dev/null 2>&1; do
        kill -0 $$ 2> /dev/null || return
        sleep 1
    done
    rm -f autoexec.isql
    {
        cat "$here/accounts.sql"
        echo "DB.DBA.EGOLINK_CONFIGURE ('$PROJECT', '$reader', '$writer', '$loader');"
        echo "checkpoint;"
    } | sql 2>&1 | grep -v EGOLINK_CONFIGURE || true  # After an error, isql repeats the line with the passwords.
    if [ ! -f configured ]; then
        echo "Stopping, because $here/accounts.sql failed." >&2
        kill $$
    fi
}

# A killed server leaves its lock file, and in a container the process id in it is always in use again.
rm -f virtuoso.lck configured
cp "$here/virtuoso.ini" virtuoso.ini
# Virtuoso runs a file of this name before it opens any port, so its default password never works.
echo "user_set_password ('dba', '$dba');" > autoexec.isql

configure &
exec virtuoso-t +foreground
