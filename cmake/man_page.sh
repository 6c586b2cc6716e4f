#!/bin/sh
# Writes the man page from the command's own help. Usage: man_page.sh PERCEP OUTPUT
set -eu
percep=$1

escape() {
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g"
}

overview() {
    "$percep" --help | sed -n '/^DATA/,/^`/p' | sed '$d' | escape | awk '
        /^Examples:/ { print ".SH EXAMPLES\n.EX"; next }
        NF { sub(/^ +/, ""); print "\\&" $0 }
        END { print ".EE" }'
}

# In the help, an option is followed by its value, then by two spaces or a new line.
describe() {
    "$percep" "$1" --help | escape | awk '
        sub(/^Usage: /, "") { print ".SS \"" $0 "\""; next }
        /^Options[: ]/ || !NF { next }
        /^Examples:/ { print ".PP\n.EX"; next }
        match($0, /^  \\-\\-[^ ]+( [^ ]+)?/) {
            print ".TP\n.B " substr($0, 3, RLENGTH - 2)
            $0 = substr($0, RLENGTH + 1)
        }
        NF { sub(/^ +/, ""); print "\\&" $0 }
        END { print ".EE" }'
}

{
    cat <<PAGE
.TH PERCEP 1 "" "$("$percep" --version | cut -d ' ' -f 1,2)"
.SH NAME
percep \- train, evaluate and export perceptrons
.SH SYNOPSIS
.B percep
.I COMMAND ARGUMENTS
.RI [ OPTIONS ]
.SH DESCRIPTION
Results go to standard output; notices, warnings and progress go to standard error.
PAGE
    overview
    echo .SH COMMANDS
    for command in $("$percep" --help | awk '/^  [a-z]/ && $1 != "percep" { print $1 }'); do
        describe "$command"
    done
    cat <<'PAGE'
.SH ENVIRONMENT
.TP
.B PERCEP_ISA
Caps the instruction set: scalar, sse2, avx2, avx512 or neon.
.TP
.B OMP_NUM_THREADS
Caps the number of threads, unless \-\-threads is given.
.SH EXIT STATUS
0 when done, 1 for a fault in the data, model or system, and 2 for wrong usage.
PAGE
} >"$2"
