# shellcheck shell=bash
# Sourced by the other scripts. `need PROGRAM...` makes each program available: from PATH if it
# is there, and otherwise installed by micromamba, by Homebrew or from its makers' releases.

helm_version=4.2.0
kustomize_version=5.8.1
kubernetes_version=1.34
micromamba_version=2.3.2-0

tools=${XDG_CACHE_HOME:-$HOME/.cache}/presync-tools
PATH=$PATH:$tools/bin:/usr/sbin

have() { command -v "$1" >/dev/null; }

fail() {
  echo "error: $*" >&2
  exit 2
}

need() {
  local program
  for program; do
    [[ $program != initdb ]] || find_postgres
    have "$program" && continue
    echo "Installing $program" >&2
    mkdir -p "$tools/bin"
    install_program "$program" >&2 || true
    [[ $program != initdb ]] || find_postgres
    have "$program" || fail "could not install $program; put it on PATH and run this again"
  done
}

install_program() {
  if [[ $1 == chromium ]]; then
    install_chromium
    return
  fi
  # Under root the tests run PostgreSQL as another user, who cannot read root's cache.
  [[ $1 == initdb ]] && from_debian postgresql && return
  [[ $1 == docker-registry ]] && from_debian docker-registry && return
  [[ $1 == sshd ]] && from_debian openssh-server && return
  [[ $1 == musl-gcc ]] && from_debian musl-tools && return
  have micromamba && from_conda_forge "$1" && return
  have brew && from_homebrew "$1" && return
  case $1 in
    helm | kustomize) "release_of_$1" ;;
    *) ! have micromamba && release_of_micromamba && from_conda_forge "$1" ;;
  esac
}

# Debian, Homebrew and our own cache all keep the server's programs off PATH.
find_postgres() {
  local folder
  have initdb && return
  for folder in /usr/lib/postgresql/*/bin {/opt/homebrew,/usr/local}/opt/postgresql@*/bin "$tools/initdb/bin"; do
    [[ ! -x $folder/initdb ]] || PATH=$PATH:$folder
  done
}

from_conda_forge() {
  local package=$1 programs=("$1") program
  case $1 in
    helm) package=kubernetes-helm=$helm_version ;;
    kustomize) package=kustomize=$kustomize_version ;;
    kubectl) package=kubernetes-client=$kubernetes_version ;;
    kube-apiserver) package=kubernetes-server=$kubernetes_version ;;
    argocd) package=argocd-cli ;;
    sshd) package=openssh ;;
    initdb) package=postgresql programs=() ;;
    npm) package=nodejs programs=(node npm) ;;
  esac
  micromamba create --yes --quiet --root-prefix "$tools/mamba" --prefix "$tools/$1" \
    --override-channels --channel conda-forge "$package" || return
  for program in ${programs[@]+"${programs[@]}"}; do
    ln -sf "$tools/$1/bin/$program" "$tools/bin/$program"
  done
}

from_homebrew() {
  case $1 in
    kube-apiserver) return 1 ;;
    kubectl) brew install kubernetes-cli ;;
    initdb) brew install postgresql@17 ;;
    npm) brew install node ;;
    sshd) brew install openssh ;;
    redis-server) brew install redis ;;
    *) brew install "$1" ;;
  esac
}

from_debian() {
  [[ $EUID == 0 ]] && have apt-get && apt-get update -qq &&
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$1"
}

install_chromium() {
  local browser
  for browser in chromium-browser google-chrome "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    have "$browser" && wrap chromium "$(command -v "$browser")" && return
  done
  from_debian chromium && return
  need npm
  browser=$(npx --yes @puppeteer/browsers install chrome-headless-shell@stable --path "$tools/chromium") &&
    wrap chromium "${browser#* }"
}

# A browser finds its resources beside itself, so a symbolic link will not do.
wrap() {
  printf '#!/usr/bin/env bash\nexec %q "$@"\n' "$2" >"$tools/bin/$1" && chmod +x "$tools/bin/$1"
}

system() { uname -s | tr '[:upper:]' '[:lower:]'; }

processor() {
  case $(uname -m) in
    aarch64 | arm64) echo arm64 ;;
    *) echo amd64 ;;
  esac
}

sha256() { if have sha256sum; then sha256sum "$@"; else shasum -a 256 "$@"; fi; }

# download URL CHECKSUMS_URL FILE: keeps the file only if the checksum list holds its SHA-256.
download() {
  local sum sums
  have curl || fail "curl is needed to download $1"
  curl --fail --silent --show-error --location --output "$3.part" "$1" || return
  sums=$(curl --fail --silent --show-error --location "$2") || return
  sum=$(sha256 - <"$3.part")
  if [[ $sums != *"${sum%% *}"* ]]; then
    rm "$3.part"
    fail "$1 does not match its published checksum"
  fi
  mv "$3.part" "$3"
}

release_of_helm() {
  local platform url
  platform=$(system)-$(processor)
  url=https://get.helm.sh/helm-v$helm_version-$platform.tar.gz
  download "$url" "$url.sha256sum" "$tools/helm.tgz" &&
    tar -xzf "$tools/helm.tgz" -C "$tools/bin" --strip-components 1 "$platform/helm" &&
    rm "$tools/helm.tgz"
}

release_of_kustomize() {
  local release=https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv$kustomize_version
  download "$release/kustomize_v${kustomize_version}_$(system)_$(processor).tar.gz" \
    "$release/checksums.txt" "$tools/kustomize.tgz" &&
    tar -xzf "$tools/kustomize.tgz" -C "$tools/bin" kustomize &&
    rm "$tools/kustomize.tgz"
}

release_of_micromamba() {
  local platform url
  case $(system)-$(processor) in
    linux-amd64) platform=linux-64 ;;
    linux-arm64) platform=linux-aarch64 ;;
    darwin-amd64) platform=osx-64 ;;
    *) platform=osx-arm64 ;;
  esac
  url=https://github.com/mamba-org/micromamba-releases/releases/download/$micromamba_version/micromamba-$platform
  download "$url" "$url.sha256" "$tools/bin/micromamba" && chmod +x "$tools/bin/micromamba"
}

# need_npm_file PACKAGE@VERSION PATH: puts one file of an npm package into $tools/share.
need_npm_file() {
  local name=${2##*/} scratch
  [[ $(cat "$tools/share/$name.from" 2>/dev/null) != "$1" ]] || return 0
  need npm
  echo "Fetching $name from $1" >&2
  scratch=$(mktemp -d)
  (cd "$scratch" && npm pack --silent "$1" >/dev/null && tar -xzf ./*.tgz "package/$2") ||
    fail "could not fetch $1"
  mkdir -p "$tools/share"
  mv "$scratch/package/$2" "$tools/share/$name"
  echo "$1" >"$tools/share/$name.from"
  rm -r "$scratch"
}
