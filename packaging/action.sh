#!/usr/bin/env bash
# The steps of the GitHub Action in ../action.yml. It runs on the bash 3.2 of macOS too.
set -euo pipefail

# Prints the path of the capture on PATH, or of one built from this checkout, once for each job.
find_program() {
	if command -v capture; then
		return
	fi
	if ! command -v go >/dev/null; then
		echo "capture: the action needs capture or Go on PATH: add actions/setup-go before it" >&2
		return 1
	fi
	local program="$RUNNER_TEMP/capture-program/capture"
	if [[ ${RUNNER_OS-} == Windows ]]; then
		program+=.exe
	fi
	if [[ ! -x $program ]]; then
		# The job's own Go settings are meant for the job's own code.
		GOOS='' GOARCH='' GOFLAGS='' GOWORK=off GOTOOLCHAIN=auto CGO_ENABLED=0 \
			go build -C "$GITHUB_ACTION_PATH" -trimpath -buildvcs=false -o "$program" ./cmd/capture >&2 || return
	fi
	echo "$program"
}

prepare() {
	local program folder name
	program=$(find_program)
	folder=$(mktemp -d "$RUNNER_TEMP/capture-$GITHUB_JOB-XXXXXXXX")
	name=${folder##*/}
	cat >>"$GITHUB_OUTPUT" <<-OUTPUTS
		program=$program
		name=$name
		folder=$folder
		file=$folder/$name.ndjson.zst
		page=$folder/$name.html
	OUTPUTS
}

record() {
	local flag command=(
		"$ACTION_PROGRAM" run "--output=$ACTION_FILE"
		"--label=commit=$GITHUB_SHA" "--label=ref=$GITHUB_REF"
		"--label=workflow=$GITHUB_WORKFLOW" "--label=job=$GITHUB_JOB" "--label=run=$GITHUB_RUN_ID"
		${ACTION_TIMEOUT:+"--timeout=$ACTION_TIMEOUT"} ${ACTION_IDLE_TIMEOUT:+"--idle-timeout=$ACTION_IDLE_TIMEOUT"}
	)
	if [[ -z $ACTION_SCRIPT ]]; then
		echo "capture: the action's input \"run\" is empty" >&2
		return 125
	fi
	while read -r flag; do
		case $flag in
		"" | "#"*) ;;
		# Any other word would be taken for the start of the command.
		-- | [!-]* | -)
			echo "capture: each line of the action's input \"flags\" must be one flag, as --grace=10s" >&2
			return 125
			;;
		*) command+=("$flag") ;;
		esac
	done <<<"${ACTION_FLAGS//$'\r'/}"
	command+=(-- bash -e -o pipefail -c "$ACTION_SCRIPT")
	unset ACTION_PROGRAM ACTION_FILE ACTION_SCRIPT ACTION_TIMEOUT ACTION_IDLE_TIMEOUT ACTION_FLAGS
	exec "${command[@]}"
}

# This is a step of its own, so that it also runs after the recorder was killed. It never fails the job.
report() {
	if [[ -s $ACTION_FILE ]]; then
		"$ACTION_PROGRAM" export "$ACTION_FILE" --format markdown >>"$GITHUB_STEP_SUMMARY" || true
		"$ACTION_PROGRAM" export "$ACTION_FILE" --format html --output "$ACTION_PAGE" || true
	fi
}

case ${1-} in
prepare) prepare ;;
record) record ;;
report) report ;;
*)
	echo "usage: action.sh prepare|record|report" >&2
	exit 2
	;;
esac
