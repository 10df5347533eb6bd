/**
 * Begins a script that works on a repository of Pawl's own, at `$1`, so that an agent's commits and resets hide nothing.
 * `create` makes it if need be, and `snapshot` prints the tree of the files that git does not ignore.
 */
export const PRIVATE_GIT = `
  export GIT_DIR="$1" GIT_WORK_TREE=. GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_LITERAL_PATHSPECS=1
  git() { command git -c core.looseCompression=0 -c core.excludesFile=/dev/null -c core.hooksPath=/dev/null "$@"; }
  create() {
    { [ -d "$GIT_DIR" ] || git init -q --template=; } && mkdir -p "$GIT_DIR/info" "$GIT_DIR/objects/info" &&
      echo '* -text -ident -filter -working-tree-encoding !diff' > "$GIT_DIR/info/attributes"
  }
  snapshot() { git add --all --ignore-errors . 2>/dev/null; git write-tree; }`;
