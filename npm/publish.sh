#!/usr/bin/env bash
# Publishes the seven platform packages and then the package, from a built checkout: npm/publish.sh FOLDER_OF_BINARIES.
# It rewrites the manifests, so it is for the release workflow's checkout. It can be run again after a failure.
set -euo pipefail
binaries=$(realpath "${1:?name the folder that holds the binaries}")
cd "$(dirname "$0")/.."

version=$(node -p 'require("./package.json").version')
if [[ $GITHUB_REF_NAME != "v$version" ]]; then
  echo "The tag is $GITHUB_REF_NAME, but package.json says $version." >&2
  exit 1
fi
[[ $version != *-* ]] || export npm_config_tag=next
# A scoped package is private unless told.
export npm_config_access=public

# The registry checks the provenance against this field, in every package.
npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
npx napi create-npm-dirs
for folder in npm/*/; do cp LICENSE "$folder"; done
npx napi artifacts --output-dir "$binaries"
# napi also copies each binary here, where "files" would put all seven in the package itself.
rm -f ./*.node
npx napi pre-publish --no-gh-release
npm publish --ignore-scripts
