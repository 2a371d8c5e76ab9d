# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash disable=SC2154
# Gets the entries of catalogue.txt, which describes their format. Source it after cache.sh.

catalogue=$(dirname "${BASH_SOURCE[0]}")/catalogue.txt

# entry KIND NAME: prints the fields after the name, or nothing if there is no such entry.
entry() {
    kind=$1 name=$2 awk '$1 == ENVIRON["kind"] && $2 == ENVIRON["name"] { $1 = $2 = ""; print }' \
        "$catalogue"
}

# entry_at ADDRESS: prints the name of the file with that address, or nothing.
entry_at() {
    address=$1 awk '$1 == "file" && $4 == ENVIRON["address"] { print $2 }' "$catalogue"
}

# A folder has its model's licence.
list_catalogue() {
    local kind name first licence
    while read -r kind name first _ licence; do
        [[ $kind != folder ]] || read -r _ _ licence < <(entry file "${first#*:}")
        printf '%-6s  %-32s  %s\n' "$kind" "$name" "$licence"
    done < <(grep -E '^(folder|file) ' "$catalogue")
}

sha256() {
    sha256sum <"$1" | cut -d' ' -f1
}

# download ADDRESS FOLDER: leaves that one file in the empty folder.
download() {
    local scheme first second package
    IFS=: read -r scheme first second <<<"$1"
    case $scheme in
    pypi)
        need_packages python3-pip
        # The libraries in these wheels need no Python, so its version is only a way to pick one.
        quietly /usr/bin/python3 -m pip download --no-deps --only-binary=:all: --dest "$2" \
            --python-version 3.11 --platform=manylinux_2_{17,27,28}_"$second" "$first"
        ;;
    apt) (cd "$2" && quietly apt-get download "$first") ;;
    deb)
        package=$(catalogue_file "$first") &&
            dpkg-deb --fsys-tarfile "$package" | tar -xO "./$second" >"$2/file"
        ;;
    zip)
        command -v unzip >/dev/null || need_packages unzip
        package=$(catalogue_file "$first") && unzip -p "$package" "$second" >"$2/file"
        ;;
    *)
        command -v curl >/dev/null || need_packages curl ca-certificates
        curl --fail --silent --show-error --location --connect-timeout 30 --speed-time 60 \
            --output "$2/file" "$1"
        ;;
    esac
}

# catalogue_file NAME: prints the file's path in the cache. Only a file with the right hash gets
# there, and it is checked again on each call.
catalogue_file() (
    local path=$cache/files/$1 expected address licence found
    read -r expected address licence < <(entry file "$1") ||
        die "the catalogue has no '$1'. Run '${0##*/} list' for its names, or '${0##*/} --help'."
    mkdir -p "$cache/files"
    exec 9>"$path.lock"
    flock 9
    if [[ ! -f $path || $(sha256 "$path") != "$expected" ]]; then
        [[ ! ${NN_FETCH_FROM-} || -d $NN_FETCH_FROM ]] ||
            die "NN_FETCH_FROM is '$NN_FETCH_FROM', which is no folder"
        rm -rf "$path" "$path.part"
        mkdir "$path.part"
        # shellcheck disable=SC2064
        trap "rm -rf ${path@Q}.part" EXIT
        say "Getting $1 (licence: $licence)"
        if [[ ${NN_FETCH_FROM-} && -e $NN_FETCH_FROM/$1 ]]; then
            address=$NN_FETCH_FROM/$1
            install -m 644 -- "$address" "$path.part/file"
        else
            download "$address" "$path.part" ||
                die "can't get $address. With no network, put $1 in a folder, and name that" \
                    "folder in NN_FETCH_FROM."
        fi
        found=$(sha256 "$path.part"/*)
        [[ $found == "$expected" ]] ||
            die "$address is refused: its SHA-256 is $found, and the catalogue's is $expected"
        mv "$path.part"/* "$path"
    fi
    echo "$path"
)

# description SETTING...: prints them as a model's key file.
description() {
    local -A groups=([model]=$'version=1\n')
    local setting group order=(model)
    for setting; do
        [[ ${setting%%=*} == *::* ]] || setting=model::$setting
        group=${setting%%::*}
        [[ ${groups[$group]-} ]] || order+=("$group")
        groups[$group]+=${setting#*::}$'\n'
    done
    for group in "${order[@]}"; do
        printf '[%s]\n%s' "$group" "${groups[$group]}"
    done
}

# fill_folder HASHES MODEL [FILE...] [SETTING...] FOLDER: the hashes are only there so that `cached`
# fills the folder again when one changes.
fill_folder() {
    local folder=${!#} word path settings=()
    mkdir "$folder"
    for word in "${@:2:$#-2}"; do
        if [[ $word == *=* ]]; then
            settings+=("$word")
        else
            path=$(catalogue_file "${word#*:}")
            cp "$path" "$folder/${word%:*}"
        fi
    done
    ((${#settings[@]} == 0)) || description "${settings[@]}" >"$folder/${2%:*}.ini"
}

# restore_files FOLDER WORD...: copies those of the entry's files that have been moved or deleted.
restore_files() (
    local word path
    exec 9>"$1.lock"
    flock 9
    for word in "${@:2}"; do
        [[ $word != *=* && ! -e $1/${word%:*} ]] || continue
        path=$(catalogue_file "${word#*:}")
        cp "$path" "$1/${word%:*}"
    done
)

# catalogue_entry NAME: prints the path of that folder or file.
catalogue_entry() {
    local words word hashes
    if read -ra words < <(entry folder "$1"); then
        hashes=$(for word in "${words[@]#*:}"; do entry file "$word"; done | awk '{ printf "%s", $1 }')
        mkdir -p "$cache/catalogue"
        cached "catalogue/$1" fill_folder "$hashes" "${words[@]}"
        restore_files "$cache/catalogue/$1" "${words[@]}"
        echo "$cache/catalogue/$1"
    else
        catalogue_file "$1"
    fi
}
