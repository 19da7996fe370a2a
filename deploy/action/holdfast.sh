#!/usr/bin/env bash
# The body of the Holdfast action. It needs curl and jq, which GitHub's runners have.
set -euo pipefail

answer=$(mktemp)
trap 'rm -f "$answer"' EXIT

# Line breaks are encoded, so that a message cannot start a workflow command of its own.
fail() {
	local message=${1//%/%25}
	message=${message//$'\r'/%0D}
	echo "::error::${message//$'\n'/%0A}" >&2
	exit 1
}

escape() { jq -rn --arg text "$1" '$text | @uri'; }

# The header goes through a pipe, as arguments are visible to other processes.
bearer() { printf 'Authorization: Bearer %s\n' "$1"; }

# An OIDC token lasts minutes, so each request gets a new one.
token() {
	if [[ -n $INPUT_TOKEN ]]; then
		echo "$INPUT_TOKEN"
		return
	fi
	curl --silent --show-error --fail --retry 3 --header @<(bearer "$ACTIONS_ID_TOKEN_REQUEST_TOKEN") \
		"$ACTIONS_ID_TOKEN_REQUEST_URL&audience=$(escape "${INPUT_AUDIENCE:-$INPUT_SERVER}")" | jq -r .value
}

# call ROUTE [CURL FLAGS] prints the status, which is 000 if there was no answer, and leaves the body in $answer.
call() {
	: >"$answer"
	curl --silent --max-time 600 --output "$answer" --write-out '%{http_code}' --header @<(bearer "$(token)") "${@:2}" \
		"${INPUT_SERVER%/}/api/v1/projects/$(escape "$INPUT_PROJECT")/$1" || true
}

pause() {
	((SECONDS < INPUT_TIMEOUT)) || fail "Gave up after $INPUT_TIMEOUT seconds: $1"
	sleep $((SECONDS < 10 ? 1 : 10))
}

problem() { echo "Holdfast answered $1: $(jq -r '.detail // empty' "$answer" 2>/dev/null)"; }

# fetch is call for a request that must succeed. It rides out a restart of the server.
fetch() {
	local status
	until status=$(call "$@") && [[ $status == 2* ]]; do
		[[ $status =~ ^(000|429|502|503|504)$ ]] || fail "$(problem "$status")"
		pause "$(problem "$status")"
	done
}

await() {
	local state
	while :; do
		state="not started"
		if [[ $(call "releases/$1") != 404 ]]; then
			fetch "releases/$1"
			state=$(jq -r .state "$answer")
		fi
		case $state in
		published) return ;;
		failed | cancelled | withdrawn) fail "$INPUT_VERSION is $state. $(jq -r '.error // empty' "$answer")" ;;
		esac
		pause "$INPUT_VERSION is $state"
	done
}

# The delimiter is random, so that no text can end the value early.
output() {
	local delimiter
	delimiter=holdfast_$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
	printf '%s<<%s\n%s\n%s\n' "$1" "$delimiter" "$2" "$delimiter" >>"$GITHUB_OUTPUT"
}

[[ $INPUT_TIMEOUT =~ ^[1-9][0-9]*$ ]] || fail "timeout must be a number of seconds"
[[ -n $INPUT_TOKEN${ACTIONS_ID_TOKEN_REQUEST_URL:-} ]] || fail "Give the job the permission id-token: write, or set the input token"
fetch changes # A wrong project or token fails here, and not after a long wait.

if [[ $INPUT_RELEASE == true ]]; then
	fetch releases --header 'Content-Type: application/json' --data "$(jq -n --arg version "$INPUT_VERSION" '{version: $version}')"
fi
if [[ -n $INPUT_VERSION ]]; then
	await "$(escape "$INPUT_VERSION")"
fi

fetch "matrix?version=$(escape "$INPUT_VERSION")"
version=$(jq -r .version "$answer")
output version "$version"
output matrix "$(jq -c . "$answer")"
output images "$(jq -c '.components | map({(.name): "\(.image)@\(.digest)"}) | add' "$answer")"
fetch "matrix?version=$version&format=$(escape "$INPUT_FORMAT")"
output rendered "$(cat "$answer")"
fetch "releases/$version"
output notes "$(jq -r '.notes // empty' "$answer")"
