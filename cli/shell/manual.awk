# Turns the text of `jetpeg --help` into the manual page. The variable `version` is the release's.
function put(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    print "\\&" text
}

NR == 1 {
    print ".TH JETPEG 1 \"\" \"jetpeg " version "\" \"User Commands\"\n.nh\n.ad l\n.SH NAME"
    sub(/^jetpeg /, "")
    sub(/\.$/, "")
    print "jetpeg \\- " $0
    next
}
/^$/ { is_new_paragraph = 1; next }
/^[A-Z].*:$/ {
    end = match($0, / \(|[,:]/)
    section = toupper(substr($0, 1, end - 1))
    print ".SH " (section == "USAGE" ? "SYNOPSIS" : section) substr($0, end, length($0) - end)
    is_new_paragraph = 0
    next
}
section == "EXAMPLES" && /^ / {
    print ".EX"
    put(substr($0, 3))
    print ".EE"
    next
}
# A command or an option, and after two or more spaces what it does.
/^  [^ ]/ {
    line = substr($0, 3)
    gap = match(substr(line, 17), /  +|$/) + 16
    if (line ~ /^-/) gap = match(line, /  +|$/)
    term = substr(line, 1, gap - 1)
    meaning = substr(line, gap)
    gsub(/  +/, " ", term)
    sub(/^ +/, "", meaning)
    print ".TP\n.B"
    put(term)
    if (meaning != "") put(meaning)
    is_new_paragraph = 0
    next
}
/^Exit status: / {
    print ".SH EXIT STATUS"
    sub(/^Exit status: /, "")
    is_new_paragraph = 0
}
{
    if (is_new_paragraph) print (section == "USAGE" && !described++ ? ".SH DESCRIPTION" : ".PP")
    is_new_paragraph = 0
    sub(/^ +/, "")
    put($0)
}
END {
    print ".SH SEE ALSO"
    put("The full reference is command-line.md, in jetpeg's documentation folder.")
}
