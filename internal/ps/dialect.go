package ps

// A column is one fact that ps can print.
type column int

const (
	columnSession column = iota
	columnState
	columnRSS
	columnCPU
	columnThreads
	columnStart
)

type keyword struct {
	column column
	word   string
}

// A dialect is how to ask one family of ps for the process table.
type dialect struct {
	flags []string
	// keywords follow pid, ppid and pgid, which every ps has.
	keywords []keyword
	// nameKeyword asks for the short name that the kernel keeps.
	nameKeyword string
	// rawNames says that a name is printed unescaped, line breaks included, and is
	// repeated in braces before arguments that do not start with it.
	rawNames bool
}

var (
	session = keyword{columnSession, "sid"}
	state   = keyword{columnState, "stat"}
	rss     = keyword{columnRSS, "rss"}
	cpu     = keyword{columnCPU, "time"}
	threads = keyword{columnThreads, "nlwp"}
	start   = keyword{columnStart, "lstart"}

	everyProcessWide = []string{"-A", "-ww"}

	procps = dialect{
		flags: everyProcessWide, nameKeyword: "ucomm",
		keywords: []keyword{session, state, rss, cpu, threads, start},
	}
	// Busybox lists everything unasked. Its time columns are a build option, and too coarse.
	busybox = dialect{
		nameKeyword: "comm", rawNames: true,
		keywords: []keyword{session, state, rss},
	}
	// fullBSD is FreeBSD and NetBSD.
	fullBSD = dialect{
		flags: everyProcessWide, nameKeyword: "ucomm",
		keywords: []keyword{session, state, rss, cpu, threads, start},
	}
	// plainBSD is macOS and OpenBSD, whose "sess" column is 0 or a kernel address.
	plainBSD = dialect{
		flags: everyProcessWide, nameKeyword: "ucomm",
		keywords: []keyword{state, rss, cpu, start},
	}
)

// dialectsOf lists what to try on a system, best first.
func dialectsOf(system string) []dialect {
	switch system {
	case "linux":
		return []dialect{procps, busybox}
	case "freebsd", "netbsd":
		return []dialect{fullBSD, plainBSD}
	}
	return []dialect{plainBSD}
}

// arguments has one -o for each column, since some dialects read "a=,b=" as one.
// The name and the arguments may both hold spaces, so the pid and the parent are
// printed again between them, as a fence.
func (d dialect) arguments() []string {
	words := []string{"pid", "ppid", "pgid"}
	for _, k := range d.keywords {
		words = append(words, k.word)
	}
	arguments := append([]string(nil), d.flags...)
	for _, word := range append(words, d.nameKeyword, "pid", "ppid", "args") {
		arguments = append(arguments, "-o", word)
	}
	return arguments
}
