. "$SCRATCH/jobs/log.sh"
# A check is not told its task. The file that makes it park names the task's part.
for hold in "$SCRATCH"/evidence/*.check; do
  [ -e "$hold" ] && read -r part < "$hold" && [ -e "$part" ] || continue
  ASHORE_TASK=$(basename "$hold" .check)
  park check
done
sh test.sh || exit
note passed $(git rev-parse 'HEAD^{tree}' HEAD:test.sh)
