# Reports to the controller at $url. Installers have either curl or wget.
tell() {
  if command -v curl >/dev/null; then
    curl --silent --fail --noproxy '*' --retry 5 --data-binary "$2" "$url/$1"
  else
    wget -q -O /dev/null --post-data="$2" "$url/$1"
  fi
}
