# shellcheck shell=sh
# Runs "$@". When that exits, or descriptor 9 closes because Gantry let go of it or died, ends
# every process that it started. This shell leads a session of its own, and on Linux it inherits
# orphans, so even a process that left the session is found among its children.
children=/proc/$$/task/$$/children
trap : HUP INT PIPE TERM

(
  trap '' HUP INT PIPE TERM
  read -r _ <&9
  [ -r "$children" ] || kill -s KILL 0
  read -r watcher _ </proc/self/stat
  # Again and again, since the command may not have started yet. The sweep below ends this loop.
  while kill -s 0 $$; do
    read -r pids <"$children"
    for pid in $pids; do
      [ "$pid" = "$watcher" ] || kill -s KILL "$pid"
    done
    sleep 1
  done
) </dev/null >/dev/null 2>&1 &

"$@" 9<&-

# Each round brings up the next generation. A process that cannot be killed is given up on.
exec 2>/dev/null
rounds=2000
while [ -r "$children" ] && [ $((rounds -= 1)) -gt 0 ]; do
  read -r pids <"$children"
  [ -n "$pids" ] || break
  for pid in $pids; do
    kill -s KILL "$pid"
  done
  (:) # Waiting for any child collects those that have died.
done
kill -s KILL 0
