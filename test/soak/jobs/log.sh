# Every job keeps its own account in one log, which is the audits' evidence. `log.js` reads it.
note() {
  read -r shift < "$SCRATCH/clock-shift"
  echo "$shift $ASHORE_JOB ${ASHORE_TASK:--} $ASHORE_SLOT $*" >> "$SCRATCH/evidence/log"
}

# The first job of this kind for a task waits for the team, which kills something meanwhile.
park() {
  [ -e "$SCRATCH/evidence/$ASHORE_TASK.$1" ] || return 0
  note parked
  while [ -e "$SCRATCH/evidence/$ASHORE_TASK.$1" ]; do sleep 0.1; done
}
