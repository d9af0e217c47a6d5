package demo

import "github.com/andon/andon/internal/item"

// Project is one of the board's sample repositories. Each of its issues adds a
// small tool of its own, so that no two conflict.
type Project struct {
	Name string
	// gates is its configuration's line on who merges.
	gates   string
	Stories []Story
}

// Story is a sample issue, and what the scripted agent does about it.
type Story struct {
	Title, Body string
	// Earlier means that it is played out at once, before the board opens.
	// PlanApproved takes it past its first gate too.
	Earlier, PlanApproved bool

	questions []string
	// steps are its plan, if it needs one.
	steps []string
	tool  string
	// drafts are the tool as each call leaves it.
	drafts []draft
	// The tool is to print want, given input and args.
	input, args, want string
}

type draft struct {
	says, script string
	// flaw is what a reviewer finds in it.
	flaw *item.Finding
}

// Projects are a repository where people merge, and one where Andon does.
func Projects() []Project {
	return []Project{
		{Name: "textkit", gates: "{}", Stories: textStories()},
		{Name: "opskit", gates: "{plan: auto, implementation: auto}", Stories: opsStories()},
	}
}

func textStories() []Story {
	return []Story{{
		Title: "Remove repeated lines without sorting", Body: "`unique.sh` keeps the first of each line, in its place.",
		Earlier: true, PlanApproved: true, steps: []string{"Remember each line that is printed", "Test that the order is kept"},
		tool: "unique", input: `b\na\nb\n`, want: `b\na`,
		drafts: []draft{
			{says: "add unique.sh", script: `sort -u`},
			{says: "keep the lines in order", script: `awk '!seen[$1]++'`, flaw: &item.Finding{
				Severity: item.Major, Title: "Lines that only start alike are dropped",
				Body: "`$1` is the first word, so of `a b` and `a c` only one is printed. Compare `$0`.",
			}},
			{says: "compare whole lines", script: `awk '!seen[$0]++'`},
		},
	}, {
		Title: "Print one column of a CSV file", Body: "`column.sh N` prints column N, even where a field has a comma in quotes.",
		Earlier: true, tool: "column", input: `"Lee, Ann",42\n`, args: "2", want: "42",
		drafts: []draft{
			{says: "add column.sh", script: `cut -d, -f"$1"`},
			{says: "split the fields with awk", script: `awk -F, -v n="$1" '{ print $n }'`},
			{says: "drop the quotes first", script: `tr -d '"' | cut -d, -f"$1"`},
			{says: "split only outside quotes", script: `awk -F'"' -v OFS= '{ $1 = $1; for (i = 1; i <= NF; i += 2) gsub(",", "\t", $i) } 1' | cut -f"$1"`},
		},
	}, {
		Title: "Some files come out garbled", Body: "It happens with files from my colleague.",
		Earlier: true, questions: []string{"What does `file` say of one of them?", "Were they saved on Windows?"},
		tool: "unix", input: `a\r\n`, want: "a",
		drafts: []draft{{says: "add unix.sh, which drops carriage returns", script: `tr -d '\r'`}},
	}, {
		Title: "Turn a title into a file name", Body: "`slug.sh` prints its input in lower case, with hyphens for all else.",
		tool: "slug", input: `Hello, World\n`, want: "hello-world",
		drafts: []draft{
			{says: "add slug.sh", script: `tr 'A-Z ' 'a-z-'`},
			{says: "treat punctuation as space", script: `tr A-Z a-z | tr -cs 'a-z0-9\n' -`, flaw: &item.Finding{
				Severity: item.Minor, Title: "A title that ends in punctuation ends in a hyphen", Body: "`Why?` becomes `why-`.",
			}},
		},
	}, {
		Title: "List the most frequent words", Body: "`top.sh N` prints the N commonest words.",
		steps: []string{"Count the words", "Print the first N"},
		tool:  "top", input: `to be to\n`, args: "1", want: "to",
		drafts: []draft{{says: "add top.sh", script: `tr -s ' ' '\n' | sort | uniq -c | sort -rn | awk -v n="$1" 'NR <= n { print $2 }'`}},
	}}
}

func opsStories() []Story {
	return []Story{{
		Title: "Add up a column of numbers", Body: "`total.sh` prints the sum of its input.",
		Earlier: true, tool: "total", input: `2\n40\n`, want: "42",
		drafts: []draft{{says: "add total.sh", script: `awk '{ sum += $1 } END { print sum + 0 }'`}},
	}, {
		Title: "Show sizes in megabytes", Body: "`mb.sh` turns bytes into whole megabytes.",
		Earlier: true, tool: "mb", input: `3000000\n`, want: "3 MB",
		drafts: []draft{{says: "add mb.sh", script: `awk '{ printf "%d MB\n", $1 / 1e6 }'`}},
	}, {
		Title: "Mask passwords in a log", Body: "`mask.sh` hides the value of every `password=`.",
		steps: []string{"Replace each value with stars", "Test it on a line of a log"},
		tool:  "mask", input: `user=ann password=abc\n`, want: "user=ann password=***",
		drafts: []draft{
			{says: "add mask.sh", script: `sed 's/password=[^ ]*/password=***/'`, flaw: &item.Finding{
				Severity: item.Critical, Title: "A second password on a line is not masked", Body: "The substitution lacks the `g` flag.",
			}},
			{says: "mask every password on a line", script: `sed 's/password=[^ ]*/password=***/g'`},
		},
	}, {
		Title: "Bump the minor part of a version", Body: "`bump.sh` turns 1.4.2 into 1.5.0.",
		tool: "bump", input: `1.4.2\n`, want: "1.5.0",
		drafts: []draft{
			{says: "add bump.sh", script: `awk -F. '{ print $1 "." $2 + 1 "." $3 }'`},
			{says: "reset the patch number", script: `awk -F. '{ print $1 "." $2 + 1 ".0" }'`},
		},
	}, {
		Title: "Print seconds as minutes and seconds", Body: "`clock.sh` turns 125 into 2:05.",
		tool: "clock", input: `125\n`, want: "2:05",
		drafts: []draft{{says: "add clock.sh", script: `awk '{ printf "%d:%02d\n", $1 / 60, $1 % 60 }'`}},
	}, {
		Title: "Show the slowest requests", Body: "`slowest.sh N` prints the N lines with the largest first number.",
		tool: "slowest", input: `9 /a\n80 /b\n`, args: "1", want: "80 /b",
		drafts: []draft{
			{says: "add slowest.sh", script: `sort -r | head -n "$1"`},
			{says: "sort by number", script: `sort -rn | head -n "$1"`},
		},
	}, {
		Title: "Count the errors in a log", Body: "`errors.sh` prints how many lines say ERROR.",
		tool: "errors", input: `ok\nERROR disk\n`, want: "1",
		drafts: []draft{{says: "add errors.sh", script: `awk '/ERROR/ { n++ } END { print n + 0 }'`}},
	}}
}
