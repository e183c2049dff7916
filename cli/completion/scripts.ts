// Each script passes the words so far to `ashore __complete`, which prints `files`, `folders` or `words`. After `words`
// comes one candidate per line, with a tab before its description. No script evaluates that output.

const bash = `_ashore() {
  local kind line
  COMPREPLY=()
  {
    read -r kind
    while IFS= read -r line; do COMPREPLY+=("\${line%%$'\\t'*}"); done
  } < <(command ashore __complete bash -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    *) [[ \${COMPREPLY[0]-} != *= ]] || compopt -o nospace ;;
  esac 2>/dev/null
}
complete -F _ashore ashore
`;

const zsh = `#compdef ashore
_ashore() {
  local -a lines settings others
  lines=("\${(@f)$(command ashore __complete zsh -- "\${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  case $lines[1] in
    files) compset -P '--*='; _files ;;
    folders) compset -P '--*='; _files -/ ;;
    *)
      lines=("\${(@)\${(@)lines[2,-1]//:/\\\\:}/$'\\t'/:}")
      settings=(\${(M)lines:#*=})
      others=(\${lines:#*=})
      _describe ashore others -- settings -S ''
      ;;
  esac
}
if [[ $funcstack[1] == _ashore ]]; then _ashore "$@"; else compdef _ashore ashore; fi
`;

const fish = `function __ashore_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l lines (command ashore __complete fish -- $words[2..-1] "$current" 2>/dev/null)
    switch "$lines[1]"
        case files
            __fish_complete_path "$current"
        case folders
            __fish_complete_directories "$current"
        case '*'
            string join -- \\n $lines[2..-1]
    end
end
complete -c ashore -f -a '(__ashore_complete)'
`;

export const scripts = { bash, zsh, fish };
export type Shell = keyof typeof scripts;
